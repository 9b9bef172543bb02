"""Time `stemnet score` beside sclite on the same made-up recognition errors, and compare their counts."""

import argparse
import json
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from stemnet.decode.score import count_errors
from stemnet.text.normalize import Normalizer
from stemnet.text.settings import TextSettings
from stemnet.utils.atomic import write_lines
from stemnet.utils.textfile import read_lines


def misrecognise(words: list[str], vocabulary: list[str], rng: random.Random) -> list[str]:
    heard = []
    for word in words:
        other = rng.choice(vocabulary)
        heard += rng.choices([[word], [other], [], [word, other]], weights=[75, 17, 4, 4])[0]
    return heard


def timed(command: list[str], folder: Path) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.check_output(command, cwd=folder, text=True)
    return time.perf_counter() - start, output


def compare(pairs: list[tuple[list[str], list[str]]], sclite: list[str], folder: Path) -> None:
    for side, name in enumerate(["ref", "hyp"]):
        entries = [(f"s_{number:07}", " ".join(pair[side])) for number, pair in enumerate(pairs)]
        write_lines(folder / name, (f"{key} {text}" for key, text in entries))
        write_lines(folder / f"{name}.trn", (f"{text} ({key})" for key, text in entries))
    ours, output = timed([sys.executable, "-m", "stemnet", "score", "--json", "ref", "hyp"], folder)
    counts = [json.loads(output)[kind] for kind in ("substitutions", "deletions", "insertions")]
    theirs, output = timed([*sclite, *shlex.split("-r ref.trn trn -h hyp.trn trn -i rm -o rsum stdout")], folder)
    totals = re.findall(r"\d+", next(line for line in output.splitlines() if "Sum" in line))
    start = time.perf_counter()
    for pair in pairs:
        count_errors(*pair)
    each = (time.perf_counter() - start) / len(pairs)
    print(
        f"{len(pairs):7} utterances: stemnet {ours:.2f} s {counts}, sclite {theirs:.2f} s "
        f"{[int(total) for total in totals[3:6]]}, count_errors {each * 1e6:.1f} µs a call"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="a sentence on each line")
    parser.add_argument("--sclite", type=shlex.split, default="sctk sclite")
    parser.add_argument("--utterances", type=int, nargs="+", default=[400, 50_000])
    options = parser.parse_args()
    normalizer, rng = Normalizer(TextSettings.shipped("text")), random.Random(0)
    sentences = [words for line in read_lines(options.text) if (words := normalizer.words(line).split())]
    vocabulary = [word for words in sentences for word in words]
    with tempfile.TemporaryDirectory() as folder:
        for count in options.utterances:
            pairs = [(words, misrecognise(words, vocabulary, rng)) for words in islice(cycle(sentences), count)]
            compare(pairs, options.sclite, Path(folder))


if __name__ == "__main__":
    main()
