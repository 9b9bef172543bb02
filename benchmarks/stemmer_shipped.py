"""Rebuilds the shipped stemmer from the data that its model card lists.

python benchmarks/stemmer_shipped.py DATA stemnet/stemmer/shipped
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

from stemnet.stemmer.pairs import Pair, count_words, labels_of, read_pairs
from stemnet.stemmer.roots import HARDENED, SHORTEST_ROOT, word_classes
from stemnet.stemmer.settings import StemmerSettings
from stemnet.stemmer.suffixes import split_ending
from stemnet.stemmer.training import fit
from stemnet.stemmer.words import fold_case
from stemnet.utils.atomic import write_lines
from stemnet.utils.textfile import read_lines

BOUN = "ud-boun/tr_boun-ud-dev.conllu.gz"
# These often take an inflected or passive form for a lemma (`sabırla`, `çekil`), so they yield to the other two.
LOOSER_TREEBANKS = ["ud-kenet", "ud-penn", "ud-framenet"]
# The demo is tested on the sentences of the web treebank whose positions are multiples of this.
DEMO_STEP = 10

# The Turkish Web Treebank gives roots, where the others keep a word's derivations in its lemma. These are its names for
# the derivations that make dictionary words, each with its spelling.
DERIVATIONS = {
    "Make": "l[aeıiuü]",
    "Ness": "l.[kğ]",
    "For": "l.[kğ]",
    "Agt": "[cç].",
    "With": "l.",
    "From": "l.",
    "Wout": "s.z",
    "Acq": "l.n",
    "Bcm": "l.ş",
    "Rtd": "s.l",
    "Lang": "[cç].",
    "Rcp": ".?ş",
    "Inh": "y?.c.",
    "Nonf": "y?.ş",
    "Cau": "[ae]r",
}
# The others are put back only where another treebank has the result as a lemma.
ALWAYS_KEPT = {"Make", "Ness", "Agt", "Lang", "Rtd", "Rcp", "Bcm", "Acq", "Nonf", "Cau"}
# What may follow a stem within another stem.
LEXICAL = re.compile(r"(l[ıiuü]k?|s.z|[cç][ıiuü]k?|l[ae][nş]|y?.?ş|y?.c[ıiuü]|[gk][ıiuü]|s.l|d.ş){1,3}")
# Some treebanks have these pronouns as their own lemmas. The counts outvote them and the network.
PRONOUNS = {"bana": {"ben": 20}, "sana": {"sen": 20}, "bunlar": {"bu": 20}, "onlar": {"o": 20}}

Sentence = list[str]


def sentences_of(path: Path) -> list[Sentence]:
    return [list(lines) for is_sentence, lines in groupby(read_lines(path), bool) if is_sentence]


def with_derivations(sentence: Sentence, lemmas: set[str]) -> Iterator[str]:
    tokens = [line.split("\t") for line in sentence if not line.startswith("#")]
    first, spelled = tokens[0], ""
    for token in tokens:
        form = fold_case(token[1])
        name = re.search(r"Derivation=(\w+)", token[5])
        if not spelled:
            first = token
        elif name and name[1] in DERIVATIONS and (suffix := re.match(DERIVATIONS[name[1]], form)):
            derived = spelled + suffix[0].replace("ğ", "k")
            if name[1] == "Make":
                derived = derived[:-1] + ("a" if derived[-1] in "aıu" else "e")
            if name[1] in ALWAYS_KEPT or derived in lemmas:
                first[2] = derived
        spelled = spelled + form if token[7] == "ig" else ""
    return map("\t".join, tokens)


def consistent(pairs: list[Pair], strict: list[Pair]) -> list[Pair]:
    """The pairs of new words, less those whose stem is a strict stem with inflections or a change of voice."""
    words = labels_of(strict)
    known = word_classes(words)

    @cache
    def is_inflected(stem: str) -> bool:
        if stem in known:
            return False
        for end in range(SHORTEST_ROOT, len(stem)):
            surface, rest = stem[:end], stem[end:]
            for base in {surface, surface[:-1] + surface[-1].translate(HARDENED)}:
                if base in known and split_ending(surface, rest, known[base]) and not LEXICAL.fullmatch(rest):
                    return True
        return False

    return [pair for pair in pairs if pair.word not in words and not is_inflected(pair.stem)]


def letters_of(text: str) -> str:
    return "".join(filter(str.isalpha, fold_case(text)))


def training_data(data: Path, scratch: Path) -> tuple[list[Pair], dict[str, int]]:
    """The pairs and the counts of unlabelled words, both without the demo's sentences."""
    treebanks = data / "treebanks"
    boun = read_pairs([treebanks / BOUN])
    looser = read_pairs([path for name in LOOSER_TREEBANKS for path in sorted(treebanks.glob(f"{name}/*.conllu.gz"))])
    lemmas = {pair.stem for pair in boun + looser}
    web = sentences_of(treebanks / "twt/web.conllu.gz")
    kept = [sentence for position, sentence in enumerate(web) if position % DEMO_STEP]
    kept += sentences_of(treebanks / "twt/wiki.conllu.gz")
    write_lines(scratch / "twt.conllu", (line for sentence in kept for line in with_derivations(sentence, lemmas)))
    prefix = "# text = "
    demo = {letters_of(line[len(prefix) :]) for lines in web[::DEMO_STEP] for line in lines if line.startswith(prefix)}
    mixed = read_lines(data / "text/mixed.txt.gz")
    write_lines(scratch / "mixed.txt", (line for line in mixed if letters_of(line) not in demo))
    texts = [data / "text/statutes.txt.gz", data / "text/news-train.txt", scratch / "mixed.txt"]
    strict = boun + read_pairs([scratch / "twt.conllu"])
    return strict + consistent(looser, strict), count_words(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pairs, text = training_data(arguments.data, Path(scratch))
    stemmer = fit(labels_of(pairs), "ranker", StemmerSettings.shipped("stemmer"), text)
    stemmer.description.exceptions.update(PRONOUNS)
    stemmer.save(arguments.folder)


if __name__ == "__main__":
    main()
