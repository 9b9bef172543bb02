"""Time and peak memory of `stemnet transcribe`, from its start to its end, and the time of a loaded `Recognizer`.

    python benchmarks/transcribe_speed.py MODEL WORK/data/test [--minutes M ...] [--pauses] [--short]

The utterances are joined end to end, or with `--pauses` as in `long_recordings.py`, and repeated to fill the length.
Memory is the sum over all processes of the proportional set size, in which shared pages count once.
"""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
from long_recordings import RATE, join
from transcribe_wer import read_speakers

from stemnet import Recognizer
from stemnet.report.tables import print_table

SHORT_SECONDS, SHORT_RUNS = 5, 5


def write_recording(path: Path, parts: list[np.ndarray], seconds: float) -> None:
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for part in cycle(parts):
            if not (room := int(seconds * RATE) - file.tell()):
                break
            file.write(part[:room])


def megabytes(pid: int) -> float:
    with suppress(OSError):
        children = [child for own in Path(f"/proc/{pid}/task").glob("*/children") for child in own.read_text().split()]
        sizes = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
        return sum(map(int, sizes)) / 1024 + sum(megabytes(int(child)) for child in children)
    return 0


def measure(model: Path, audio: Path) -> dict[str, float]:
    seconds, cpu = soundfile.info(audio).duration, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    start, peak = time.perf_counter(), 0.0
    with audio.with_suffix(".txt").open("w+b") as text:
        process = subprocess.Popen([sys.executable, "-m", "stemnet", "transcribe", model, audio], stdout=text)
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            peak = max(peak, megabytes(process.pid))
    elapsed = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(process.returncode)
    return {
        "audio s": round(seconds),
        "words": len(audio.with_suffix(".txt").read_bytes().split()),
        "seconds": elapsed,
        "CPU s": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu,
        "times real time": seconds / elapsed,
        "peak MB": round(peak),
    }


def time_short(model: Path, audio: Path) -> None:
    command = np.median([measure(model, audio)["seconds"] for _ in range(SHORT_RUNS)])
    times = []
    with Recognizer.load(model) as recognizer:
        for _ in range(SHORT_RUNS):
            start = time.perf_counter()
            recognizer.transcribe(audio)
            times.append(time.perf_counter() - start)
    print(f"{SHORT_SECONDS} s, medians of {SHORT_RUNS}: command {command:.2f} s, loaded {np.median(times):.2f} s")


def main(model: Path, data: Path, minutes: list[float], pauses: bool, short: bool) -> None:
    speakers = {name: [clip.samples for clip in clips] for name, clips in read_speakers(data, None, np.inf).items()}
    dense = [np.concatenate(clips).astype(np.int16) for clips in speakers.values()]
    parts = [join(clips, "quiet", name)[0] for name, clips in speakers.items()] if pauses else dense
    with tempfile.TemporaryDirectory() as folder:
        audio, rows = Path(folder, "recording.wav"), []
        if short:
            write_recording(audio, dense, SHORT_SECONDS)
            time_short(model, audio)
        for length in minutes:
            write_recording(audio, parts, 60 * length)
            rows.append(measure(model, audio))
    if rows:
        print_table(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, nargs="*", default=[10, 60, 180])
    parser.add_argument("--pauses", action="store_true")
    parser.add_argument("--short", action="store_true", help="also time a five-second file")
    main(**vars(parser.parse_args()))
