"""Times every command and the Python API, small and large, beside their peers. It takes about 50 minutes on 2 cores.

    pip install morfessor onnxruntime simplemma    # and sclite, as `sctk sclite`
    python benchmarks/speed.py DATA WORK --text TEXT --lmplz LMPLZ --turkish RUN --kaldi KALDI --stock-script SCRIPT

A part whose options are left out is skipped. Nothing else should run meanwhile.
"""

import argparse
import os
import re
import sys
from pathlib import Path

from speed_audio import audio_cases
from speed_graph import compare_graphs
from speed_recipe import compare_recipes
from speed_text import text_cases
from speed_timing import row

from stemnet.report.tables import print_table

OPTIONS = {
    "text": "ten million words of raw Turkish that no setting was tuned on",
    "lmplz": "KenLM's program",
    "turkish": "the work folder of a finished run on the Turkish benchmark",
    "kaldi": "a checkout of Kaldi, for the scripts in egs/wsj/s5",
    "stock-script": "Kaldi's recipe, as speed_recipe.py describes it",
}


def absolute(text: str) -> Path:
    return Path(text).absolute()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=absolute)
    parser.add_argument("work", type=absolute, help="a new folder")
    for name, meaning in OPTIONS.items():
        parser.add_argument(f"--{name}", type=absolute, help=meaning)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10], help="of the speech, for GMM training")
    parser.add_argument("--only", default="", help="a pattern: of the table, just the rows whose names hold it")
    given = parser.parse_args()
    given.work.mkdir()
    os.chdir(given.work)
    sys.stdout.reconfigure(line_buffering=True)
    rows = []
    for cases, needed in (text_cases, given.lmplz), (audio_cases, given.turkish):
        for case in cases(given) if given.text and needed else ():
            if re.search(given.only, case.name):
                rows.append(row(case))
                print(*rows[-1].values(), sep=" | ", file=sys.stderr)
    if rows:
        print_table(rows)
    if given.kaldi and given.turkish:
        compare_graphs(given)
    if given.kaldi and given.stock_script:
        compare_recipes(given)


if __name__ == "__main__":
    main()
