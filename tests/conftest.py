import subprocess
import sys
from pathlib import Path

import pytest

TINY = Path(__file__).with_name("tiny.yaml")


@pytest.fixture(scope="session")
def run_tiny():
    """Runs the shrunken recipe in a work folder, as a user would."""

    def run(work, *arguments, check=True):
        command = [sys.executable, "-m", "stemnet", "run", "--config", TINY, "--work", work, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=work.parent)
        assert not check or done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def tiny_work(tmp_path_factory, run_tiny):
    """A finished run. Tests that change it work on a copy."""
    work = tmp_path_factory.mktemp("tiny") / "ses kayıtları, Ali'nin"
    run_tiny(work)
    return work
