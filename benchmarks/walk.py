"""A new user's first hour: the README's commands, from a wheel in a fresh environment, in an empty folder.

    python benchmarks/walk.py FOLDER [--settings tests/tiny.yaml]

Each step checks its result. The speech is the demo's, and so synthetic.
"""

import argparse
import json
import os
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import soundfile

CHECKOUT = Path(__file__).resolve().parent.parent
README = (CHECKOUT / "README.md").read_text(encoding="utf-8")
DEMO, OWN = Path("work/demo"), Path("work/folder")
MOST_RECORDINGS = 200
DEMO_WER = 15  # of its best unit
WORST_WER = 50  # a broken recogniser is near 100
RATE = 16_000


def shell(command: str) -> str:
    """Its notes appear as they come, and its output at the end."""
    print(f"$ {command}", flush=True)
    output = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, text=True, check=True).stdout
    print(output, end="", flush=True)
    return output


def from_readme(pattern: str) -> str:
    """The README's first command that matches."""
    lines = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", README)).splitlines()
    return next(command for line in lines if re.fullmatch(pattern, command := line.partition(" #")[0].strip()))


def table(path: Path) -> dict[str, str]:
    return dict(line.split(" ", 1) for line in path.read_text(encoding="utf-8").splitlines())


def error_rates(work: Path) -> dict[str, float]:
    return {row["unit"]: row["wer"] for row in json.loads((work / "results.json").read_bytes()) if row["set"] == "test"}


def install(folder: Path) -> None:
    pip = folder / "venv/bin/pip"
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([pip, "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, CHECKOUT], check=True)
    [wheel] = folder.glob("stemnet-*.whl")
    subprocess.run([pip, "install", "--quiet", "--no-compile", "-c", CHECKOUT / "constraints.txt", wheel], check=True)
    os.environ["PATH"] = f"{pip.parent}:{os.environ['PATH']}"
    os.environ.pop("PYTHONPATH", None)
    assert Path(shell("python -c 'import stemnet; print(stemnet.__file__)'")).is_relative_to(folder)


def run_the_demo() -> None:
    assert "Best on dev" in shell(from_readme("stemnet run"))
    assert min(error_rates(DEMO).values()) < DEMO_WER and error_rates(DEMO)["kks"] < WORST_WER
    assert (DEMO / "report.html").stat().st_size


def train_on_a_folder() -> None:
    speakers, audio = table(DEMO / "data/train/utt2spk"), table(DEMO / "data/train/wav.scp")
    transcripts = sorted(table(DEMO / "data/train/text.written").items())
    for key, text in transcripts[:: 1 + len(transcripts) // MOST_RECORDINGS]:
        folder = Path("my_audio", speakers[key])
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(audio[key], folder / f"{key}.wav")
        (folder / f"{key}.txt").write_text(text, encoding="utf-8")
    shutil.copy(DEMO / "data/texts/treebank.txt", "news.txt")
    shell(from_readme("stemnet run --config folder [^ ]+ [^ ]+"))
    assert min(error_rates(OWN).values()) < WORST_WER and not (OWN / "data/dropped.tsv").read_bytes()


def compare_units() -> None:
    before, model = error_rates(DEMO), DEMO / "exp/tri3/final.mdl"
    trained = model.stat().st_mtime_ns
    shell(from_readme("stemnet run 'units=.*"))
    assert model.stat().st_mtime_ns == trained
    after = error_rates(DEMO)
    assert list(after) == ["kks", "bpe"] and after["bpe"] < before["word"]


def transcribe_a_long_file() -> None:
    """All of the demo's test set, whose voices and sentences the model has not met, in one MP3 file."""
    pause = np.random.default_rng(0).normal(0, 0.002, RATE)
    with soundfile.SoundFile("radio.mp3", "w", RATE, 1) as radio:
        for path in table(DEMO / "data/test/wav.scp").values():
            radio.write(np.concatenate([pause, soundfile.read(path)[0]]))
    shell(from_readme("stemnet transcribe work/.*srt"))
    subtitles = Path("radio.srt").read_text(encoding="utf-8-sig")
    clock = re.findall(r"(\d\d):(\d\d):(\d\d),(\d{3})", subtitles)
    times = np.array(clock, float) @ [3600, 60, 1, 0.001]
    assert all(np.diff(times) >= 0) and times[0] < 3 and times[-1] > soundfile.info("radio.mp3").duration - 3
    heard = re.sub(r"(?m)^\d+\n.* --> .*$", "", subtitles)
    for name, words in {"said": table(DEMO / "data/test/text").values(), "heard": heard.split()}.items():
        Path(f"{name}.txt").write_text(f"radio {' '.join(words)}\n", encoding="utf-8")
    assert json.loads(shell("stemnet score --json said.txt heard.txt"))["wer"] < WORST_WER


def add_words() -> None:
    """Of the long words that the model missed, it finds most once they are listed."""
    said, heard = (set(shell(f"stemnet normalize {name}.txt").split()) for name in ("said", "heard"))
    missed = {word for word in said - heard if len(word) > 6}
    Path("names.txt").write_text("\n".join(sorted(missed)), encoding="utf-8")
    shell(from_readme("stemnet adapt work/.*"))
    found = missed.intersection(shell("stemnet transcribe my_model radio.mp3 --spoken").split())
    print(f"found {len(found)} of {len(missed)} listed words")
    assert len(found) > len(missed) / 2


def move_to_slurm() -> None:
    """On the tests' own one-node SLURM, so that no real queue is troubled."""
    tests = runpy.run_path(str(CHECKOUT / "tests/jobs/conftest.py"))
    installed = all(shutil.which(name, path=tests["SEARCHED"]) for name in ("munged", "slurmctld", "slurmd", "sbatch"))
    if not installed or socket.gethostbyname(socket.gethostname()) != "127.0.0.1":
        print("SKIPPED: this needs SLURM and munge, and a host whose name is 127.0.0.1")
        return
    slurm, before = tests["Slurm"](Path("../slurm").resolve()), error_rates(DEMO)
    slurm.folder.mkdir()
    for name in [name for name in os.environ if name.startswith(("SLURM_", "SBATCH_", "SQUEUE_", "SCANCEL_"))]:
        del os.environ[name]
    os.environ["SLURM_CONF"] = str(slurm.folder / "slurm.conf")
    try:
        slurm.start()
        command = from_readme("stemnet run cluster.scheduler=slurm")
        shell(f"{command} cluster.workers=2 'units=[kks,bpe]' --stage 9 --force")
        assert error_rates(DEMO) == before and list(DEMO.glob("exp/cluster/*/job*"))
        slurm.until(lambda: not slurm.jobs())
    finally:
        slurm.clear()
        slurm.stop()


def stem_from_python() -> None:
    [block] = re.findall(r"(?ms)^```python\n(.*?)^```", README)
    *setup, last = block.splitlines()
    call, expected = last.split("  # ")
    script = "\n".join([*setup, f"print({call})"])
    assert shell(f"python -c {shlex.quote(script)}").strip() == expected


STEPS = (
    run_the_demo,
    train_on_a_folder,
    compare_units,
    transcribe_a_long_file,
    add_words,
    move_to_slurm,
    stem_from_python,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a new folder outside the checkout")
    parser.add_argument("--settings", type=Path, help="a YAML file of extra settings for every run")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if folder.exists() or folder.is_relative_to(CHECKOUT):
        parser.error(f"{folder} must be new, and outside the checkout")
    (folder / "user").mkdir(parents=True)
    if arguments.settings:
        (folder / "user/conf").mkdir()
        shutil.copy(arguments.settings, folder / "user/conf/run.yaml")
    os.chdir(folder / "user")
    clock = [time.monotonic()]
    for step in lambda: install(folder), *STEPS:
        step()
        clock.append(time.monotonic())
    print("\n| Step | Seconds |\n|---|--:|")
    for name, seconds in zip(["install", *(step.__name__ for step in STEPS)], np.diff(clock), strict=True):
        print(f"| {name.replace('_', ' ')} | {seconds:.0f} |")


if __name__ == "__main__":
    main()
