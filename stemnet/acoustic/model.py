"""A GMM-HMM in Kaldi's `.mdl` format."""

from dataclasses import dataclass
from pathlib import Path

from stemnet.acoustic.gmm import Mixtures
from stemnet.acoustic.transitions import Transitions
from stemnet.utils.atomic import write_bytes
from stemnet.utils.cache import cached_by_file
from stemnet.utils.kaldi_binary import BINARY, Reader


@dataclass(frozen=True)
class GmmHmm:
    transitions: Transitions
    mixtures: Mixtures

    def write(self, path: Path) -> None:
        write_bytes(path, BINARY + self.transitions.to_bytes() + self.mixtures.to_bytes())


@cached_by_file
def read_model(path: Path) -> GmmHmm:
    reader = Reader(path.read_bytes(), path)
    reader.expect(BINARY)
    return GmmHmm(Transitions.read(reader), Mixtures.read(reader))
