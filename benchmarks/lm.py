"""Times `stemnet lm train` beside KenLM's lmplz, and compares their perplexities as the kenlm module reads them.

stemnet normalize statutes.txt.gz > text.txt
stemnet normalize news-dev.txt > dev.txt
python benchmarks/lm.py text.txt dev.txt --lmplz kenlm/build/bin/lmplz
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import kenlm


def measure(command: list[object]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak resident megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def kenlm_perplexity(arpa: Path, dev: Path) -> float:
    """Unknown words included."""
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    model = kenlm.Model(str(arpa), config)
    lines = filter(str.strip, dev.read_text(encoding="utf-8").splitlines())
    scores = [score for line in lines for score, _, _ in model.full_scores(line)]
    return 10 ** (-sum(scores) / len(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("text", type=Path, help="normalised")
    parser.add_argument("dev", type=Path, nargs="?", help="normalised; without it, only times are taken")
    parser.add_argument("--lmplz", required=True)
    parser.add_argument("--lmplz-memory", default="2G", help="its -S; as much as stemnet's default")
    parser.add_argument("--orders", type=int, nargs="+", default=[3, 5])
    parser.add_argument("--runs", type=int, default=3, help="taken in turns; medians are shown")
    options = parser.parse_args()

    print("| Order | Program | Wall s | CPU s | Peak MB | Perplexity |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        ours = [sys.executable, "-m", "stemnet", "lm", "train"]
        peer = [options.lmplz, "-S", options.lmplz_memory, "-T", folder, "--discount_fallback"]
        # lmplz would take noise for a word and a blank line for a sentence.
        with options.text.open("rb") as source, (text := Path(folder, "text.txt")).open("wb") as clean:
            clean.writelines(filter(bytes.strip, (line.replace(b"<noise>", b"") for line in source)))
        # The first run after installation compiles the kernels.
        (sample := Path(folder, "sample.txt")).write_text("a b\n")
        measure([*ours, sample, Path(folder, "sample.arpa")])
        for order in options.orders:
            arpas = {name: Path(folder, f"{name}.arpa") for name in ("stemnet", "lmplz")}
            commands = {
                "stemnet": [*ours, "--order", order, text, arpas["stemnet"]],
                "lmplz": [*peer, "--order", order, "--text", text, "--arpa", arpas["lmplz"]],
            }
            runs: dict[str, list[tuple[float, float, float]]] = {name: [] for name in commands}
            for _ in range(options.runs):
                for name, command in commands.items():
                    arpas[name].unlink(missing_ok=True)
                    runs[name].append(measure(command))
            for name, results in runs.items():
                wall, cpu, memory = map(median, zip(*results, strict=True))
                perplexity = f"{kenlm_perplexity(arpas[name], options.dev):.3f}" if options.dev else ""
                print(f"| {order} | {name} | {wall:.2f} | {cpu:.2f} | {memory:.0f} | {perplexity} |", flush=True)


if __name__ == "__main__":
    main()
