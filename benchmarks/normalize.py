"""Words a second of the normaliser, through the command and through the recipe's text preparation."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from stemnet.text.corpus import prepare_text
from stemnet.text.settings import TextSettings
from stemnet.utils.executor import LocalExecutor
from stemnet.utils.textfile import read_blocks

# The peer reads no dates, ordinals, units or acronyms: it only lower-cases, drops punctuation and names integers.
PEER = r"""
import re, sys
from num2words import num2words
for line in open(sys.argv[1], encoding="utf-8"):
    line = re.sub(r"\d{1,15}", lambda digits: f" {num2words(int(digits[0]), lang='tr')} ", line)
    print(" ".join(re.findall(r"\w+", line.replace("I", "ı").replace("İ", "i").replace("'", "").lower())))
"""


def report(name: str, words: int, job: Callable[[], object]) -> None:
    start, cpu_start = time.perf_counter(), sum(os.times()[:4])
    job()
    seconds, cpu = time.perf_counter() - start, sum(os.times()[:4]) - cpu_start
    print(f"{name:24} {seconds:6.2f} s {cpu:6.2f} CPU s {words / seconds / 1e6:5.2f} M words/s")


def prepare(source: Path, target: Path) -> None:
    with LocalExecutor() as executor:
        prepare_text(source, target, settings=TextSettings.shipped("text"), executor=executor)


def command(*arguments: object) -> None:
    subprocess.run([str(argument) for argument in arguments], stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, nargs="+")
    parser.add_argument("--peer-python", help="a Python that has num2words")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "text.txt")
        with text.open("w", encoding="utf-8") as file:
            file.writelines(block for path in options.texts for block in read_blocks(path))
        words = sum(len(block.split()) for block in read_blocks(text))
        print(f"{words:,} written words")
        report("stemnet normalize", words, lambda: command(sys.executable, "-m", "stemnet", "normalize", text))
        report("prepare_text", words, lambda: prepare(text, Path(folder, "sentences.txt")))
        if options.peer_python:
            report("num2words and re", words, lambda: command(options.peer_python, "-c", PEER, text))


if __name__ == "__main__":
    main()
