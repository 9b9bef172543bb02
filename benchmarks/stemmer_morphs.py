"""Boundary F1 of the full split, against the closest of each word's gold segmentations.

python benchmarks/stemmer_morphs.py DATA/morphs/morphochallenge-2010.tsv --set dev
"""

import argparse
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from stemnet import Stemmer
from stemnet.utils.textfile import read_lines


def boundaries(morphs: Sequence[str]) -> set[int]:
    return set(accumulate(map(len, morphs[:-1])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("--set", choices=["dev", "test"], required=True)
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--errors", action="store_true", help="list the words that are split otherwise")
    arguments = parser.parse_args()
    rows = (line.split("\t") for line in read_lines(arguments.gold))
    gold = {
        word: [split.split() for split in splits.split(",")] for word, splits, part in rows if part == arguments.set
    }
    shared = made = wanted = 0
    for morphs, splits in zip(Stemmer.load(arguments.model).morphs(gold), gold.values(), strict=True):
        ours = boundaries(morphs)
        closest = min(splits, key=lambda split: len(ours ^ boundaries(split)))
        theirs = boundaries(closest)
        shared, made, wanted = shared + len(ours & theirs), made + len(ours), wanted + len(theirs)
        if arguments.errors and ours != theirs:
            print(" ".join(morphs), " ".join(closest), sep="\t")
    print(f"{len(gold)} words: precision {shared / made:.1%}, recall {shared / wanted:.1%}", end=", ")
    print(f"F1 {200 * shared / (made + wanted):.1f}")


if __name__ == "__main__":
    main()
