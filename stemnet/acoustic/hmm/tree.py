"""Growing a phonetic decision tree with Kaldi's programs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from stemnet.kaldi import programs
from stemnet.kaldi.binary import matrix_entry
from stemnet.utils.atomic import atomic_path, write_bytes


def write_tree_statistics(
    model: Path,
    lang: Path,
    context: Sequence[str],
    features: Mapping[str, np.ndarray],
    alignments: bytes,
    out: Path,
    log: Path,
) -> None:
    """`context` holds Kaldi's options for the window of phones, and is empty for triphones."""
    write_bytes(archive := out.with_suffix(".ali"), alignments)
    silence = (lang / "phones" / "context_indep.csl").read_text(encoding="ascii").strip()
    with atomic_path(out) as partial:
        programs.run(
            ["acc-tree-stats", *context, f"--ci-phones={silence}", model, "ark:-", f"ark:{archive}", partial],
            stdin=b"".join(matrix_entry(*entry) for entry in features.items()),
            log=log / f"{out.stem}.log",
        )


def grow_tree(
    statistics: Sequence[Path],
    lang: Path,
    topology: Path,
    context: Sequence[str],
    leaves: int,
    scratch: Path,
    log: Path,
    roots: Path | None = None,
) -> None:
    """Write `tree` and a model of one Gaussian per leaf, `start.mdl`, to `scratch`. `roots` replaces `lang`'s."""
    total, questions, compiled = scratch / "tree.acc", scratch / "questions.int", scratch / "questions.qst"
    tree, phones = scratch / "tree", lang / "phones"
    programs.run(["sum-tree-stats", total, *statistics], log=log / "sum_tree_stats.log")
    clusters = programs.run(
        ["cluster-phones", *context, total, phones / "sets.int", "-"], log=log / "cluster_phones.log"
    )
    write_bytes(questions, clusters + (phones / "extra_questions.int").read_bytes())
    programs.run(["compile-questions", *context, topology, questions, compiled], log=log / "compile_questions.log")
    programs.run(
        [
            "build-tree",
            "--binary=false",
            *context,
            f"--max-leaves={leaves}",
            total,
            roots or phones / "roots.int",
            compiled,
            topology,
            tree,
        ],
        log=log / "build_tree.log",
    )
    programs.run(["gmm-init-model", tree, total, topology, scratch / "start.mdl"], log=log / "init_model.log")
