"""The kinds of encoder that a network can sit on, and the windows in which they hear speech."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from stemnet.pretrained import ATTENTION, RATE
from stemnet.pretrained.hub import find_model, read_config
from stemnet.utils.errors import StemnetError

# The encoders give a frame for every 20 ms. The mean of two serves as well, and takes half the room.
FRAME = RATE // 25
# Where a window's edge falls into speech, this many frames beside it are taken from the next window.
EDGE_FRAMES = 12
# Chunks share windows until they leave less than this share of them empty, or would need more than this many.
SPARE_SHARE, MOST_WINDOWS = 0.07, 4
FULL_RATE_LAYERS = "stemnet_full_rate_layers"  # a key of a saved configuration


class Family(NamedTuple):
    """The names are those of classes and settings in `transformers`."""

    model: str
    extractor: str
    depth: str
    options: Mapping[str, Any]
    window_frames: int
    # Whisper's frames are far worse unless its input is 30 seconds long, so a shorter one is padded.
    fixed_window: bool
    # The share of the layers to keep. In a model that never saw text, the upper ones serve its own training task.
    best_depth: float
    # The share of the layers that hear every frame; None where layers depend on the frame rate.
    full_rate_share: float | None

    def windows(self, frames: int) -> Iterator[tuple[slice, slice]]:
        """The frames that each window hears, and those of its own that it is trusted with."""
        count = self._window_count(frames)
        inner = frames - 2 * EDGE_FRAMES
        cuts = [0, *(EDGE_FRAMES + inner * number // count for number in range(1, count)), frames]
        for first, last in pairwise(cuts):
            start = max(first - EDGE_FRAMES, 0)
            yield slice(start, min(last + EDGE_FRAMES, frames)), slice(first - start, last - start)

    def has_room(self, seconds: Sequence[float], following: float) -> bool:
        """Whether chunks of these lengths should share their windows with the `following` one."""
        frames, more = (sum(math.ceil(own * RATE / FRAME) for own in part) for part in (seconds, [following]))
        count, needed = self._window_count(frames), self._window_count(frames + more)
        is_full = frames >= (1 - SPARE_SHARE) * count * self.window_frames
        return needed == count or (self.fixed_window and not is_full and needed <= MOST_WINDOWS)

    def _window_count(self, frames: int) -> int:
        return max(math.ceil((frames - 2 * EDGE_FRAMES) / (self.window_frames - 2 * EDGE_FRAMES)), 1)


_WHISPER = Family(
    model="transformers.models.whisper.modeling_whisper:WhisperEncoder",
    extractor="transformers:WhisperFeatureExtractor",
    depth="encoder_layers",
    options={"attention": ATTENTION, "key_mapping": {r"^(model\.)?encoder\.": ""}},
    window_frames=750,
    fixed_window=True,
    best_depth=1.0,
    full_rate_share=0.5,
)
_WAV2VEC2 = Family(
    model="transformers:Wav2Vec2Model",
    extractor="transformers:Wav2Vec2FeatureExtractor",
    depth="num_hidden_layers",
    options={"attention": "eager", "mask_time_prob": 0.0, "mask_feature_prob": 0.0, "add_adapter": False},
    window_frames=300,
    fixed_window=False,
    best_depth=0.7,
    full_rate_share=None,
)
_W2V_BERT = _WAV2VEC2._replace(
    model="transformers:Wav2Vec2BertModel", extractor="transformers:SeamlessM4TFeatureExtractor"
)
# By the `model_type` in a model's configuration.
FAMILIES = {"whisper": _WHISPER, "wav2vec2": _WAV2VEC2, "wav2vec2-bert": _W2V_BERT}


def find_encoder(name: str) -> Path:
    return find_model(
        name, FAMILIES, "is not an encoder that stemnet knows: give a Whisper, wav2vec2 or w2v-BERT model"
    )


def choose_layers(folder: Path, layer: int | None, full_rate_layers: int | None) -> tuple[int, int | None]:
    """The two settings, with the family's own choice for each that is None."""
    config = read_config(folder)
    family = FAMILIES[config["model_type"]]
    depth, share = config[family.depth], family.full_rate_share
    if (layer or 0) > depth:
        raise StemnetError(f"neural.encoder_layer is {layer}, but the encoder has only {depth} layers")
    if share is None and full_rate_layers is not None:
        raise StemnetError("neural.full_rate_layers is for Whisper's encoders: leave it null")
    if share is not None and full_rate_layers is None:
        # A folder that a run saved has its own.
        full_rate_layers = config.get(FULL_RATE_LAYERS, round(share * depth))
    return layer or round(family.best_depth * depth), full_rate_layers
