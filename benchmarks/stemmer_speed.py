"""Words per second by the clock, through Python and through `stemnet stem`, whose start-up is included.

python benchmarks/stemmer_speed.py DATA/text/statutes.txt.gz
"""

import argparse
import sys
import time
from pathlib import Path

from stemnet import Stemmer
from stemnet.stemmer.pairs import count_words
from stemnet.utils.programs import run


def report(name: str, words: int, start: float) -> None:
    seconds = time.perf_counter() - start
    print(f"{name}: {words:,} words in {seconds:.2f} s, {words / seconds:,.0f} a second", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    text = parser.parse_args().text
    words, stemmer = list(count_words([text])), Stemmer.load()
    for method in stemmer.stems, stemmer.analyse, stemmer.morphs:
        start = time.perf_counter()
        method(words)
        report(f"Stemmer.{method.__name__}, distinct", len(words), start)
    for name, files in ("one word", []), ("running text", [text]):
        start = time.perf_counter()
        rows = run([sys.executable, "-m", "stemnet", "stem", *files], stdin=b"evlerde\n", kaldi=False)
        report(f"stemnet stem, {name}", rows.count(b"\n"), start)


if __name__ == "__main__":
    main()
