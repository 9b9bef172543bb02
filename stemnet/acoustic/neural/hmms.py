"""The network's HMMs: one state for a phone, with one pdf for its first frame and another for the rest."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from stemnet.acoustic.gmm.estimation import mix_up, moments, reestimate
from stemnet.acoustic.gmm.gmm_hmm import GmmHmm, read_model
from stemnet.acoustic.gmm.passes import alignment_archive
from stemnet.acoustic.hmm.transcript_graph import read_silence_phones
from stemnet.acoustic.hmm.tree import grow_tree, write_tree_statistics
from stemnet.acoustic.neural import ENCODER_STRIDE, NETWORK_STRIDE
from stemnet.acoustic.neural.supervision import AlignedShard, GmmAlignments
from stemnet.acoustic.shards import FRAMES_PER_HOUR
from stemnet.kaldi import programs
from stemnet.kaldi.tree import find_pdfs
from stemnet.utils.atomic import write_bytes, write_lines

# A phone's pdfs depend on the phone before it alone, which keeps graphs small and MMI cheap.
CONTEXT = "--context-width=2", "--central-position=1"
# The Gaussians serve only as the target of adaptation, for which a small model is enough.
GAUSSIANS_PER_PDF, ITERATIONS, SMOOTHING, SAMPLE_HOURS = 12, 10, 20, 3
# A phone that was heard less often than this at some place in the word shares the pdfs of its commonest place.
LEAST_FOR_OWN_ROOT = 20


class HmmTrainer:
    """Takes the statistics of one shard after another, and then grows the tree.

    A network on cepstra also gets Gaussians to adapt with. One `on_encoder` does not adapt.
    """

    def __init__(self, gmm: GmmAlignments, lang: Path, scratch: Path, out: Path, *, on_encoder: bool) -> None:
        self._on_encoder, self._stride = on_encoder, ENCODER_STRIDE if on_encoder else NETWORK_STRIDE
        self._counts = np.zeros(gmm.transitions.phones.max() + 1, np.int64)  # of each phone
        self._gmm, self._lang, self._scratch, self._out, self._log = gmm, lang, scratch, out, out / "log"
        self._topology, self._flat = scratch / "topo", (scratch / "flat.mdl", scratch / "flat.tree")
        self._statistics: list[Path] = []
        self._sample: list[AlignedShard] = []
        write_lines(self._topology, topology(np.unique(gmm.transitions.phones).tolist()))
        # Only this model's HMMs are used, so its Gaussians may have any dimension.
        programs.run(["gmm-init-mono", self._topology, 1, *self._flat], log=self._log / "init_mono.log")

    def add(self, speech: AlignedShard) -> None:
        # Kaldi's programs fail when they get nothing to do.
        if not speech.alignment.any():
            return
        shard, subsampling = speech.shard, f"--frame-subsampling-factor={self._stride}"
        converted = programs.run(
            ["convert-ali", subsampling, self._gmm.folder / "final.mdl", *self._flat, "ark:-", "ark:-"],
            stdin=alignment_archive(speech.alignment, shard),
            log=self._log / f"convert.{shard.number}.log",
        )
        features = {key: speech.adapted[rows][:: self._stride] for key, rows in shard.utterance_rows.items()}
        self._statistics.append(self._scratch / f"tree.{shard.number}.acc")
        write_tree_statistics(self._flat[0], self._lang, CONTEXT, features, converted, self._statistics[-1], self._log)
        self._counts += np.bincount(speech.phones, minlength=len(self._counts))
        if not self._on_encoder and sum(len(kept.adapted) for kept in self._sample) < SAMPLE_HOURS * FRAMES_PER_HOUR:
            self._sample.append(speech)

    def finish(self, leaves: int) -> np.ndarray:
        """Write `tree` and `final.mdl`, and `final.alimdl` if the network adapts. Returns the tree's `pair_pdfs`."""
        scratch, out = self._scratch, self._out
        roots = self._lang / "phones/roots.int"
        if self._on_encoder:
            lines = roots.read_text(encoding="ascii").splitlines()
            write_lines(roots := scratch / "roots.int", _by_place(lines, self._counts, read_silence_phones(self._lang)))
        grow_tree(self._statistics, self._lang, self._topology, CONTEXT, leaves, scratch, self._log, roots)
        write_bytes(out / "tree", (scratch / "tree").read_bytes())
        table = pair_pdfs(out / "tree", len(self._counts))
        start = read_model(scratch / "start.mdl")
        if self._on_encoder:
            start.write(out / "final.mdl")
        else:
            _write_mixtures(start, self._sample, table, self._gmm.adapts, out)
        self._sample.clear()
        return table


def pair_pdfs(tree: Path, phone_count: int) -> np.ndarray:
    """(phones, phones, 2): by the phone before and the phone itself, the pdfs of its first frame and of the rest."""
    before, phone, kind = np.indices((phone_count, phone_count, 2)).reshape(3, -1)
    pdfs = np.zeros(len(phone), np.int64)
    real = phone > 0
    pdfs[real] = find_pdfs(tree, np.column_stack([before, phone, np.zeros_like(phone), kind])[real])
    return pdfs.reshape(phone_count, phone_count, 2)


def topology(phones: Sequence[int]) -> list[str]:
    state = "<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 <Transition> 0 0.5 <Transition> 1 0.5 </State>"
    entry = "<ForPhones>", " ".join(map(str, phones)), "</ForPhones>", state, "<State> 1 </State>"
    return ["<Topology>", "<TopologyEntry>", *entry, "</TopologyEntry>", "</Topology>"]


def _by_place(roots: Sequence[str], counts: np.ndarray, silence: Sequence[int]) -> Iterator[str]:
    """Lines of Kaldi's roots file in which the start, the middle and the end of a word share no pdf.

    An encoder knows where words begin. The cepstra that the tree is grown on do not show it, so it would not ask.
    """
    for line in roots:
        commonest, *others = sorted(map(int, line.split()[2:]), key=lambda phone: -counts[phone])
        if commonest in silence or not counts[commonest]:
            yield line
            continue
        shared = sorted([commonest, *(phone for phone in others if counts[phone] < LEAST_FOR_OWN_ROOT)])
        for phones in shared, *([phone] for phone in others if phone not in shared):
            yield " ".join(["not-shared split", *map(str, phones)])


def _write_mixtures(start: GmmHmm, sample: list[AlignedShard], table: np.ndarray, adapts: bool, out: Path) -> None:
    mixtures, adapted = start.mixtures, np.concatenate([speech.adapted for speech in sample])
    pdfs = np.concatenate([_frame_pdfs(speech, table) for speech in sample])
    frames = np.bincount(pdfs[pdfs >= 0], minlength=mixtures.pdf_count)
    for iteration in range(1, ITERATIONS + 1):
        wanted = mixtures.pdf_count * min(GAUSSIANS_PER_PDF, 2 * iteration)
        last = mix_up(mixtures, frames, wanted, np.random.default_rng(iteration))
        mixtures = reestimate(last, moments(last, adapted, pdfs)[0], SMOOTHING)[0]
    GmmHmm(start.transitions, mixtures).write(out / "final.mdl")
    if adapts:
        unadapted = np.concatenate([speech.unadapted for speech in sample])
        mixtures = reestimate(last, moments(last, adapted, pdfs, unadapted)[0], SMOOTHING)[0]
        GmmHmm(start.transitions, mixtures).write(out / "final.alimdl")


def _frame_pdfs(speech: AlignedShard, table: np.ndarray) -> np.ndarray:
    """At the full frame rate; -1 where there is no alignment."""
    phones, before = speech.phones[speech.owners], speech.phones[speech.owners - 1]
    pdf_classes = (speech.frames_before >= NETWORK_STRIDE).astype(int)
    return np.where(phones > 0, table[before, phones, pdf_classes], -1)
