"""A model's settings: stored as plain data, and checked only once the defaults have filled what is absent."""

import copy
import difflib
from collections.abc import Collection
from typing import Annotated, ClassVar, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from stemnet.audio.settings import ChunkingSettings, FeatureSettings
from stemnet.decode.settings import DecodeSettings
from stemnet.graph.settings import GraphSettings
from stemnet.pretrained import RATE
from stemnet.text.settings import TextSettings
from stemnet.utils.config import Section
from stemnet.utils.defaults import Tree, assign, defaults, flatten
from stemnet.utils.errors import StemnetError

# A model takes these over from its run.
SECTIONS = "text", "features", "chunking", "decode", "graph"
TURKISH = "tr"


class StoredSettings(Section):
    """What transcribing and adapting need to know."""

    # Whether speech that lacks the upper frequencies, as a telephone's does, deserves a warning.
    needs_its_band: ClassVar[bool]
    text: TextSettings
    chunking: ChunkingSettings

    @classmethod
    def from_stored(cls, stored: Tree, written_names: Collection[str], origin: str) -> Self:
        """An unknown key in `written_names` is another stemnet's, and is ignored. Any other is a typing error."""
        tree = copy.deepcopy(cls.default_tree())
        known = [key for key, _ in flatten(tree)]
        for key, value in flatten(stored):
            if any(f"{name}.".startswith(f"{key}.") for name in known):
                assign(tree, key, value, origin)
            elif key not in written_names:
                (nearest,) = difflib.get_close_matches(key, known, 1, cutoff=0)
                raise StemnetError(f"{origin}: there is no setting {key}: did you mean {nearest}?")
        return cls.checked(tree, {"settings": origin}, "settings")

    @classmethod
    def default_tree(cls) -> Tree:
        return {name: defaults(name)[name] for name in SECTIONS if name in cls.model_fields}


class ModelSettings(StoredSettings):
    """Those of a model with a graph."""

    needs_its_band = True
    lm_weight: PositiveFloat
    penalty: float
    rescore: bool  # the graph holds a pruned language model
    by_rule: bool  # a new word is pronounced as Turkish spells it
    graph_ngrams: PositiveInt | None
    prune_threshold: NonNegativeFloat | None
    features: FeatureSettings
    decode: DecodeSettings
    graph: GraphSettings

    @property
    def sample_rate(self) -> int:
        return self.features.sample_rate

    @classmethod
    def default_tree(cls) -> Tree:
        sections = super().default_tree()
        return {
            "lm_weight": sections["decode"]["lm_weight"],
            "penalty": 0.0,
            "rescore": True,
            "by_rule": True,
            **{key: defaults("lm")["lm"][key] for key in ("graph_ngrams", "prune_threshold")},
            **sections,
        }


class WhisperSettings(StoredSettings):
    needs_its_band = False
    sample_rate: ClassVar[int] = RATE
    language: str
    beams: Annotated[int, Field(ge=1, le=32)]
    lm_weight: NonNegativeFloat
    letter_cost: NonNegativeFloat  # nats that each letter gets back from the language model
    name_bonus: NonNegativeFloat  # nats for each letter of a listed name

    @classmethod
    def default_tree(cls) -> Tree:
        own = {"language": TURKISH, "beams": 8, "lm_weight": 0.35, "letter_cost": 1.3, "name_bonus": 1.5}
        sections = super().default_tree()
        # Cut by the chunker, the parts of two channels come in the order of their times.
        return own | sections | {"chunking": sections["chunking"] | {"limit_seconds": 30.0}}
