"""Lexicon, grammar and HCLG beside Kaldi's prepare_lang.sh, format_lm.sh and mkgraph.sh on the unpruned model.

Ours prunes the model for the graph and keeps the whole one for rescoring; both count towards its time.
"""

import argparse
import gzip
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stemnet.decode.score import score
from stemnet.graph.dictionary import phone_set, write_dictionary
from stemnet.graph.grammar import write_const_arpa, write_grammar
from stemnet.graph.hclg import write_graph
from stemnet.graph.lang import read_table, write_lang
from stemnet.graph.settings import GraphSettings
from stemnet.lm.arpa import read_arpa, write_arpa
from stemnet.lm.memory import Memory
from stemnet.lm.pruning import prune
from stemnet.utils.config import defaults
from stemnet.utils.programs import Command, run
from stemnet.utils.symbols import UNKNOWN
from stemnet.utils.textfile import read_lines

DICTIONARY = Path("dict")
LM_WEIGHTS = range(9, 25)
SEARCH_WEIGHT = 14


@contextmanager
def timed(name: str) -> Iterator[None]:
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    yield
    print(f"{name:28} {time.perf_counter() - start:7.1f} s {sum(os.times()[:4]) - cpu:7.1f} CPU s", flush=True)


def build_ours(arpa: Path, model: Path, ngrams: int) -> None:
    settings, lang, small = GraphSettings.shipped("graph"), Path("ours/lang"), Path("ours/small.arpa")
    with timed("  pruning"):
        full = read_arpa(arpa)
        write_arpa(prune(full, Memory(), size=ngrams), small)
    with timed("  dictionary and lang"):
        write_dictionary(full.vocabulary, phone_set(None, by_rule=True), None, DICTIONARY, by_rule=True)
        write_lang(DICTIONARY, lang, settings)
    with timed("  G.fst and G.carpa"):
        write_grammar(small, lang)
        write_const_arpa(arpa, lang)
    with timed("  HCLG"):
        write_graph(lang, model, Path("ours/graph"), settings)
    print(f"  {sum(full.counts)} n-grams, at most {ngrams} in the graph")


def build_stock(model: Path) -> None:
    for script, *arguments in (
        ("prepare_lang.sh", DICTIONARY, UNKNOWN, "stock/tmp", "stock/lang"),
        ("format_lm.sh", "stock/lang", "full.arpa.gz", DICTIONARY / "lexicon.txt", "stock/lang"),
        ("mkgraph.sh", "stock/lang", model, "stock/graph"),
    ):
        with timed(f"  {script}"):
            run([f"utils/{script}", *arguments], log=Path(f"stock/{script}.log"), stdout=subprocess.DEVNULL)


def decode(side: Path, model: Path, features: Path, rescoring: list[Command]) -> None:
    settings = defaults("decode")["decode"]
    options = [
        f"--beam={settings['search']['beam']}",
        f"--max-active={settings['search']['max_active']}",
        f"--lattice-beam={settings['lattice_beam']}",
        f"--acoustic-scale={1 / SEARCH_WEIGHT}",
        "--allow-partial=true",
    ]
    search = ["gmm-latgen-faster", *options, model / "final.mdl", side / "graph/HCLG.fst", "ark:-", "ark:-"]
    (side / "lattices").write_bytes(run(search, *rescoring, stdin=features.read_bytes(), log=side / "decode.log"))


def lowest_wer(side: Path, text: Path) -> float:
    references = {key: words for key, *words in map(str.split, read_lines(text))}
    words = list(read_table(side / "graph/words.txt"))
    rates = []
    for weight in LM_WEIGHTS:
        best = run(["lattice-best-path", f"--lm-scale={weight}", f"ark:{side}/lattices", "ark,t:-"]).decode()
        hypotheses = {key: [words[int(n)] for n in ids] for key, *ids in map(str.split, best.splitlines())}
        rates.append(score(references, hypotheses).wer)
    return min(rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kaldi", type=Path, help="a checkout of Kaldi, for the scripts in egs/wsj/s5")
    parser.add_argument("arpa", type=Path, help="an unpruned model over Turkish words")
    parser.add_argument("model", type=Path, help="a folder with final.mdl and tree, trained with the rule's phones")
    parser.add_argument("work", type=Path, help="a new folder")
    parser.add_argument("--ngrams", type=int, default=defaults("lm")["lm"]["graph_ngrams"])
    parser.add_argument("--dev", type=Path, nargs=2, metavar=("FEATURES", "TEXT"), help="an archive as the model reads")
    options = parser.parse_args()
    scripts, arpa, model = (path.resolve() for path in (options.kaldi / "egs/wsj/s5", options.arpa, options.model))
    dev = [path.resolve() for path in options.dev or ()]
    options.work.mkdir()
    os.chdir(options.work)
    Path("utils").symlink_to(scripts / "utils")
    Path("path.sh").write_text("export PATH=$PWD/utils:$PATH\n")
    with gzip.open("full.arpa.gz", "wt", compresslevel=1, encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in read_lines(arpa))

    with timed("ours"):
        build_ours(arpa, model, options.ngrams)
    with timed("stock"):
        build_stock(model)
    rescore = ["lattice-lmrescore-pruned", "--add-const-arpa", f"--acoustic-scale={1 / SEARCH_WEIGHT}"]
    rescore += ["ours/lang/G.fst", "ours/lang/G.carpa", "ark:-", "ark:-"]
    for side, rescoring in ((Path("ours"), [rescore]), (Path("stock"), [])):
        print(f"{side}: HCLG.fst of {(side / 'graph/HCLG.fst').stat().st_size / 1e6:.0f} MB")
        if dev:
            with timed("  decoding"):
                decode(side, model, dev[0], rescoring)
            print(f"  WER {lowest_wer(side, dev[1]):.2f}")


if __name__ == "__main__":
    main()
