"""A run's folder: its lock, and the record of each finished task."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from stemnet.recipe.fingerprint import Digests, Fingerprint, differences, fingerprint
from stemnet.recipe.task import Task
from stemnet.utils.atomic import PARTIAL_PREFIX, write_json, write_lines
from stemnet.utils.errors import StemnetError
from stemnet.utils.kaldi_install import program_folders

FORMAT = 1
STATE = Path(".stemnet")
OUR_NAMES = "data", "mfcc", "exp", "model", "experiments", "path.sh", "results.json", "report.html", "settings.yaml"


@contextmanager
def enter(work: Path) -> Iterator["Records"]:
    """Claim `work` and make it the current folder, so that Kaldi sees only short relative paths."""
    marker = work / STATE / "format.json"
    if marker.exists() and json.loads(marker.read_bytes())["format"] > FORMAT:
        raise StemnetError(f"{work} was made by a newer stemnet: upgrade, or choose another folder with --work")
    if not marker.exists() and (taken := [name for name in OUR_NAMES if os.path.lexists(work / name)]):
        raise StemnetError(f"{work / taken[0]} was not made by stemnet, which would write there: choose another --work")
    marker.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work / STATE / "lock").acquire(blocking=False)
    except Timeout:
        raise StemnetError(f"another run is using {work}: wait for it, or choose another folder with --work") from None
    with lock, chdir(work):
        write_json(STATE / marker.name, {"format": FORMAT})
        yield Records()


def write_path_script() -> None:
    folders = shlex.quote(os.pathsep.join(map(str, program_folders())))
    write_lines(Path("path.sh"), [f'export PATH="$PWD/utils":{folders}:"$PATH"', "export LC_ALL=C"])


class Records:
    """Of the current folder. A task is done when its record holds today's fingerprint and its files exist."""

    def __init__(self) -> None:
        self._digests = Digests(STATE / "digests.json")

    def fingerprint(self, task: Task) -> Fingerprint:
        return fingerprint(task, self._digests)

    def why_run(self, task: Task) -> str:
        """Empty when the task is done."""
        if not _record(task).exists():
            return "was interrupted" if scratch_folder(task).exists() else "has not run yet"
        record = json.loads(_record(task).read_bytes())
        missing = next((f"{name} is missing" for name in record["outputs"] if not Path(name).exists()), "")
        return differences(record, self.fingerprint(task)) or missing

    def begin(self, task: Task, *, afresh: bool) -> tuple[Fingerprint, dict[str, tuple]]:
        """Void the task's record, and keep its scratch folder only if that was begun on the same inputs."""
        scratch, now = scratch_folder(task), self.fingerprint(task)
        begun, stamp = scratch / "begun.json", {**now, "version": version("stemnet")}
        if afresh or not begun.exists() or json.loads(begun.read_bytes()) != stamp:
            begun.unlink(missing_ok=True)
            shutil.rmtree(scratch, ignore_errors=True)
            write_json(begun, stamp)
        _record(task).unlink(missing_ok=True)
        return now, _files(task)

    def finish(self, task: Task, begun: tuple[Fingerprint, dict[str, tuple]], seconds: float) -> None:
        then, before = begun
        outputs = []
        for name, stamp in _files(task).items():
            if Path(name).name.startswith(PARTIAL_PREFIX):
                Path(name).unlink()  # left by a run that was killed
            elif before.get(name) != stamp and Path(name).suffix != ".log":
                outputs.append(name)
        write_json(_record(task), {**then, "outputs": outputs, "seconds": round(seconds, 2)})
        self._digests.save()
        shutil.rmtree(scratch_folder(task), ignore_errors=True)


def seconds_spent(task: Task) -> float:
    return json.loads(_record(task).read_bytes())["seconds"] if _record(task).exists() else 0.0


def scratch_folder(task: Task) -> Path:
    return STATE / "scratch" / _record(task).stem


def _record(task: Task) -> Path:
    return STATE / "tasks" / f"{task.name.replace(' ', '.')}.json"


def _files(task: Task) -> dict[str, tuple]:
    paths = [path for output in task.writes for path in (output, *output.rglob("*")) if path.is_file()]
    return {str(path): (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}
