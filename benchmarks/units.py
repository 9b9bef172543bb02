"""Each unit's training time, its speed on running text beside SentencePiece's own, and the round trip."""

import argparse
import tempfile
import time
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from stemnet.report.tables import print_table
from stemnet.text.counts import count_words
from stemnet.units.analyser import Analyser
from stemnet.units.filters import split_text
from stemnet.units.registry import UNITS, load_units, train_units
from stemnet.utils.atomic import write_lines
from stemnet.utils.symbols import join
from stemnet.utils.textfile import read_lines


def measure(unit: str, arguments: argparse.Namespace, scratch: Path) -> dict[str, object]:
    sources, held_out = list(map(count_words, arguments.texts)), count_words(arguments.held_out)
    start = time.process_time()
    train_units(unit, sources, arguments.size, table=scratch / "table").save(scratch / unit)
    trained = time.process_time()
    model = load_units(scratch / unit)
    for _ in split_text(model, arguments.texts[0]):
        pass
    applied = time.process_time()
    words = sorted(set(held_out).union(*sources))
    splits = dict(zip(words, model.split(words), strict=True))
    unknown = sum(count for word, count in held_out.items() if not set(splits[word]) <= model.counts.keys())
    return {
        "unit": unit,
        "tokens": len(model.vocabulary),
        "train_cpu_s": trained - start,
        "apply_cpu_s": applied - trained,
        "words": len(words),
        "not_restored": sum(join(tokens) != [word] for word, tokens in splits.items()),
        "oov_percent": 100 * unknown / held_out.total(),
    }


def measure_sentencepiece(model: Path, text: Path) -> dict[str, object]:
    start = time.process_time()
    processor = SentencePieceProcessor(model_file=str(model))
    for line in read_lines(text):
        " ".join(processor.encode(line, out_type=str))
    return {"unit": "SentencePiece alone, with the bpe model", "apply_cpu_s": time.process_time() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("held_out", type=Path, help="normalised text for the out-of-vocabulary rate")
    parser.add_argument("texts", type=Path, nargs="+", help="normalised training text; the first is also split")
    parser.add_argument("--size", type=int, default=50_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # The shipped stemmer stands in for a user's analyser. This also imports torch before any clock starts.
        analyses = Analyser("shipped").morphs(list(count_words(arguments.texts[-1])))
        write_lines(scratch / "table", (f"{''.join(morphs)}\t{' '.join(morphs)}" for morphs in analyses))
        rows = [measure(unit, arguments, scratch) for unit in UNITS]
        print_table([*rows, measure_sentencepiece(scratch / "bpe/sentencepiece.model", arguments.texts[0])])


if __name__ == "__main__":
    main()
