"""The whole recipe beside Kaldi's shell scripts, from the same WAV files, in one run.

STOCK_SCRIPT is called as `STOCK_SCRIPT KALDI CORPUS WORK/stock`. It must leave the corpus as WAV in
WORK/stock/corpus and print lines of `seconds PHASE N` and `wer BEAMS SET N`.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from stemnet.decode.score import paired_bootstrap, score
from stemnet.report.tables import print_table
from stemnet.utils.kaldi_install import program_folders
from stemnet.utils.tables import read_table

PHASES = {
    "features": ("features",),
    "train": ("gmm",),
    "graph": ("lang", "grammar", "graph"),
    "decode": ("adaptation", "decode"),
    "score": ("score",),
}


def run_stock(script: Path, kaldi: Path, corpus: Path, work: Path) -> dict[str, float]:
    path = os.pathsep.join([*map(str, program_folders()), str(Path(sys.executable).parent), os.environ["PATH"]])
    printed = subprocess.check_output(
        ["bash", script, kaldi, corpus, work], env={**os.environ, "PATH": path}, text=True
    )
    return {" ".join(key): float(value) for *key, value in map(str.split, printed.splitlines())}


def run_ours(corpus: Path, work: Path) -> dict[str, float]:
    own = f"corpus.path={corpus}", f"lexicon={corpus}/lexicon.txt", f"lm.arpa={corpus}/lm.arpa.gz"
    command = [sys.executable, "-m", "stemnet", "run", "--config", "kaldi_data", "--work", work, *own]
    start = time.perf_counter()
    subprocess.run([*command, "units=[word]", "text.normalize=false"], check=True, stdout=sys.stderr)
    seconds = {"total": time.perf_counter() - start}
    tasks = [(path.name.split(".")[0], json.loads(path.read_bytes())) for path in work.glob(".stemnet/tasks/*.json")]
    return seconds | {phase: sum(t["seconds"] for name, t in tasks if name in own) for phase, own in PHASES.items()}


def stock_hypotheses(work: Path, beams: str, data_set: str) -> Path:
    details = work / f"exp/tri3/{beams}_dev/scoring_kaldi/wer_details"
    weight, penalty = ((details / name).read_text().strip() for name in ("lmwt", "wip"))
    return work / f"exp/tri3/{beams}_{data_set}/scoring_kaldi/penalty_{penalty}/{weight}.txt"


def words(*tables: Path) -> dict[str, list[str]]:
    """Without <unk>, which stemnet never prints, so that neither side pays for inserting it."""
    lines = {key: line for table in tables for key, line in read_table(table).items()}
    return {key: [word for word in line.split() if word != "<unk>"] for key, line in lines.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "stock_script", "kaldi", "corpus", "work":
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    given = parser.parse_args()
    given.work.mkdir()
    stock, ours = given.work / "stock", given.work / "ours"
    theirs = run_stock(given.stock_script, given.kaldi, given.corpus, stock)
    seconds = {"stock": {phase: theirs[f"seconds {phase}"] for phase in (*PHASES, "total")}}
    narrow = theirs["seconds decode_narrow"]
    saved = seconds["stock"]["decode"] - narrow
    seconds["stock, narrow beams"] = seconds["stock"] | {"decode": narrow, "total": seconds["stock"]["total"] - saved}
    seconds["stemnet"] = run_ours(stock / "corpus", ours)

    sets = "dev", "test"
    references = {name: words(stock / f"data/{name}/text") for name in sets}
    hypotheses = {
        "stock": words(*(stock_hypotheses(stock, "default", name) for name in sets)),
        "stock, narrow beams": words(*(stock_hypotheses(stock, "narrow", name) for name in sets)),
        "stemnet": words(*(ours / f"exp/tri3/score_word/{name}.hyp" for name in sets)),
    }
    references["both"] = references["dev"] | references["test"]
    print_table(
        [{"seconds": name, **{phase: own[phase] for phase in (*PHASES, "total")}} for name, own in seconds.items()]
    )
    rates = {
        name: {part: score(own, {key: found.get(key, []) for key in own}).wer for part, own in references.items()}
        for name, found in hypotheses.items()
    }
    print_table([{"WER": name, **own} for name, own in rates.items()])
    print("paired bootstrap p:", paired_bootstrap(references["both"], hypotheses["stock"], hypotheses["stemnet"]))


if __name__ == "__main__":
    main()
