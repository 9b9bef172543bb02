"""GMM training on a corpus and on the same corpus repeated, at fixed model sizes.

CORPUS holds train/, dev/ and test/ as Kaldi data folders, lexicon.txt and lm.arpa.gz.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from stemnet.acoustic.shards import read_hours
from stemnet.report.tables import print_table
from stemnet.utils.tables import read_table, write_table

# The sizes of Kaldi's five-hour example.
SIZES = {"mono": (1, 1000), "tri1": (2000, 10000), "tri2": (2500, 15000), "tri3": (2500, 15000)}


def repeat(corpus: Path, times: int, out: Path) -> None:
    """Each copy of a speaker is a new speaker."""
    for name in "train", "dev", "test":
        folder, copies = corpus / name, range(times if name == "train" else 1)
        text, speakers, audio = (read_table(folder / table) for table in ("text", "utt2spk", "wav.scp"))
        write_table(out / name / "text", {f"r{n}-{key}": text[key] for n in copies for key in text})
        write_table(out / name / "utt2spk", {f"r{n}-{key}": f"r{n}-{speakers[key]}" for n in copies for key in text})
        write_table(out / name / "wav.scp", {f"r{n}-{key}": folder / audio[key] for n in copies for key in text})


def measure(corpus: Path, times: int, work: Path) -> dict[str, float]:
    repeat(corpus, times, work / "corpus")
    command = [sys.executable, "-m", "stemnet", "run", "--config", "kaldi_data", "--work", work / "run", "units=word"]
    command += [f"corpus.path={work}/corpus", f"lexicon={corpus}/lexicon.txt", f"lm.arpa={corpus}/lm.arpa.gz"]
    for step, (leaves, gaussians) in SIZES.items():
        command += [f"gmm.steps.{step}.leaves={leaves}", f"gmm.steps.{step}.gaussians={gaussians}"]
    subprocess.run([*command, "text.normalize=false", "--stop-stage", "5"], check=True)
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([*command, "text.normalize=false", "--stop-stage", "6"]).pid, 0)
    if status:
        sys.exit("training failed")
    return {
        "hours": read_hours(work / "run/mfcc/train"),
        "seconds": time.perf_counter() - start,
        "CPU seconds": usage.ru_utime + usage.ru_stime,
        "largest process, MB": usage.ru_maxrss // 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--times", type=int, default=10)
    given = parser.parse_args()
    print_table([measure(given.corpus.absolute(), times, given.work / str(times)) for times in (1, given.times)])


if __name__ == "__main__":
    main()
