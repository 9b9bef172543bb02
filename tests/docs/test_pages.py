"""Runs the blocks of each page of the manual, in order, among the stand-ins of conftest.py."""

import ast
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from typer.testing import CliRunner

from stemnet.cli.main import app

CHECKOUT = Path(__file__).parents[2]
PAGES = [
    str(page.relative_to(CHECKOUT))
    for pattern in ("README.md", "docs/*.md", "egs/*/README.md")
    for page in sorted(CHECKOUT.glob(pattern))
    if page.name != "results.md"  # its commands take hours, and need the benchmarks' data
]
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")
RUN = r"(stemnet run|python run\.py) "


def execute(command, shown=None):
    """A lone `stemnet` command runs in this process, to save its imports. Anything else goes to bash."""
    words, unquoted = shlex.split(command), re.sub("'[^']*'", "", command)
    plain = not re.search(r"[|&;<>$`*?~(){}\[\]]", unquoted)
    if plain and words[0] == "cd":
        return os.chdir(words[1])
    if plain and words[0] == "stemnet":
        done = CliRunner().invoke(app, words[1:], catch_exceptions=False)
        status = done.exit_code
    else:
        environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        bash = ["bash", "-o", "pipefail", "-c", command]
        done = subprocess.run(bash, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment)
        status = done.returncode
    if shown:
        # Pages show tabs as spaces, and call the current folder /home/me.
        printed = done.stdout.replace(str(Path.cwd()), "/home/me")
        assert list(map(str.split, printed.splitlines())) == list(map(str.split, shown.splitlines())), done.stderr
    else:
        assert status == 0, done.stderr
    return done.stdout


def plan_only(command):
    assert "10 export" in execute(f"{command} --list")


def up_to_the_training(command):
    """These stages read all that the user gives: the corpus, the texts, and a lexicon with its ARPA file."""
    last = 4 if "lm.arpa" in command else 1
    execute(f"{command} corpus.wikipedia=false cluster.workers=1 --work work/own --stop-stage {last}")
    assert Path("work/own/data/train/text").stat().st_size


def up_to_the_graphs(command):
    execute(f"{command} --stop-stage 4")
    plan_only(command)


def one_size(command):
    assert "morf_kks" in execute(f"{command} --sizes 1000 --parts 1")


def wrapped_command(command):
    run_command(shlex.split(command)[-1])


def dry_run(command):
    assert ".venv/bin/" in execute(f"{command} --dry-run")


def inputs_exist(command):
    """Of several folders, the last is the output."""
    folders = [word for word in shlex.split(command) if word.startswith(("data/", "exp/"))]
    assert folders and all(Path(folder).is_dir() for folder in folders[:-1] or folders)


# The first rule that matches a command takes its place. A command that none matches runs as it stands.
RULES = {
    r"make ": dry_run,  # it would install everything, and run these tests
    r"sbatch .*--wrap ": wrapped_command,  # it needs a cluster
    r"(steps|utils)/\w+\.(sh|pl) ": inputs_exist,  # Kaldi's scripts do not come with its programs
    RUN + r".*cluster\.scheduler=": plan_only,  # it needs a cluster
    RUN + r".*--config (mediaspeech|fleurs|issai)": plan_only,  # it downloads the corpus
    RUN + r".*corpus\.path=": up_to_the_training,  # it trains a recogniser from the start
    RUN + r"'units=": up_to_the_graphs,  # it builds and decodes another system
    r"stemnet units compare ": one_size,  # it trains 70 models
}


def run_command(command):
    command = re.sub(r"openai/whisper-[\w-]+", "openai/whisper-tiny", command)
    next((check for pattern, check in RULES.items() if re.match(pattern, command)), execute)(command)


def run_sh(block, _):
    for line in block.replace("\\\n", "").splitlines():
        if command := re.sub(r"(^|\s+)# .*", "", line):
            run_command(command)


def run_console(block, _):
    before, *exchanges = re.split(r"(?m)^\$ ", block)
    assert not before, "a console block starts with $"
    for exchange in exchanges:
        command, _, shown = exchange.partition("\n")
        execute(command, shown)


def run_python(block, names):
    """An expression must equal the literal in the comment after it."""
    for statement in ast.parse(block).body:
        if not isinstance(statement, ast.Expr):
            exec(ast.unparse(statement), names)
            continue
        value = eval(ast.unparse(statement), names)
        comment = block.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
        with suppress(SyntaxError, ValueError):
            assert value == ast.literal_eval(comment)


def run_yaml(block, _):
    Path("block.yaml").write_text(block, encoding="utf-8")
    plan_only("stemnet run --config block.yaml")


def refuse_commands(block, _):
    assert not re.search(r"(?m)^(\$|stemnet|python|make|import|from) ", block), "mark this block sh, console or python"


RUNNERS = {"sh": run_sh, "console": run_console, "python": run_python, "yaml": run_yaml, "text": refuse_commands}


@pytest.mark.parametrize("page", PAGES)
def test_every_block_is_fenced_and_names_its_kind(page):
    text = (CHECKOUT / page).read_text(encoding="utf-8")
    assert {kind for kind, _ in BLOCK.findall(text)} <= RUNNERS.keys()
    assert not re.search(r"\n\n(    |\t)|```|~~~", BLOCK.sub("", text))


@pytest.mark.parametrize("page", [page for page in PAGES if b"```" in (CHECKOUT / page).read_bytes()])
def test_the_blocks_run(page, folder):
    names = {}
    for kind, block in BLOCK.findall((CHECKOUT / page).read_text(encoding="utf-8")):
        print(block)
        os.chdir(folder)
        RUNNERS[kind](block, names)


@pytest.mark.parametrize(
    ("kind", "block"),
    [
        ("sh", "stemnet lm no-such-command"),
        ("sh", "false | cat"),
        ("console", "$ echo 1 | stemnet normalize\niki\n"),
        ("python", "[1 + 1]  # [3]"),
        ("text", "stemnet run"),
    ],
)
def test_an_untrue_block_fails(kind, block):
    with pytest.raises(AssertionError):
        RUNNERS[kind](block, {})
