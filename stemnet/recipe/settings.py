"""All the settings of a run, typed and checked."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, PositiveInt, field_validator, model_validator

from stemnet.acoustic.settings import GmmSettings, NeuralSettings
from stemnet.audio.settings import ChunkingSettings, FeatureSettings
from stemnet.decode.settings import DecodeSettings, ScoringSettings
from stemnet.graph.settings import GraphSettings
from stemnet.jobs.settings import ClusterSettings
from stemnet.lm.settings import LmSettings
from stemnet.local.settings import CorpusSettings
from stemnet.pretrained.hub import is_hub_name
from stemnet.recipe.layers import layered
from stemnet.stemmer.settings import ARCHITECTURES, StemmerSettings
from stemnet.text.settings import TextSettings
from stemnet.units.registry import UNITS
from stemnet.units.settings import SubwordSettings
from stemnet.utils.config import Section
from stemnet.utils.defaults import Tree, assign


class UnitChoices(Section):
    vocabulary: PositiveInt | None = None
    order: PositiveInt | None = None
    arpa: Path | None = None


class ExportSettings(Section):
    model: str | None
    unit: str | None


class KaldiSettings(Section):
    root: Path | None


class ExperimentSettings(Section):
    vocabularies: tuple[PositiveInt, ...]
    stemmers: tuple[str, ...]
    text_shares: tuple[Annotated[float, Field(gt=0, le=1)], ...]
    text_vocabularies: tuple[PositiveInt, ...]
    lm_weights: tuple[PositiveInt, ...]
    max_active: tuple[PositiveInt, ...]
    closed_vocabulary: bool
    chunking: tuple[Literal["none", "fixed"], ...]


class Settings(Section):
    example: str
    work: Path | None
    units: Annotated[tuple[str, ...], Field(min_length=1)]
    vocabulary: PositiveInt
    per_unit: dict[str, UnitChoices]
    unit_table: Path | None
    lexicon: Path | None
    export: ExportSettings
    shards: PositiveInt
    kaldi: KaldiSettings
    cluster: ClusterSettings
    corpus: CorpusSettings
    text: TextSettings
    stemmer: StemmerSettings
    subwords: SubwordSettings
    lm: LmSettings
    features: FeatureSettings
    chunking: ChunkingSettings
    gmm: GmmSettings
    neural: NeuralSettings
    graph: GraphSettings
    decode: DecodeSettings
    scoring: ScoringSettings
    experiments: ExperimentSettings

    @field_validator("units", "per_unit")
    @classmethod
    def _check_units(cls, units: Any) -> Any:
        if unknown := [unit for unit in units if unit not in UNITS]:
            raise ValueError(
                f"there is no unit {unknown[0]}: list some of {', '.join(UNITS)}, as in 'units=[word,kks]'"
            )
        return units

    @model_validator(mode="after")
    def _check_pronunciations(self) -> Self:
        if not self.by_rule and (split := [unit for unit in self.units if unit != "word"]):
            raise ValueError(
                f"{split[0]} needs Turkish spelling rules, but text.normalize is false: set 'units=[word]'"
            )
        return self

    @model_validator(mode="after")
    def _check_export(self) -> Self:
        models = self.gmm.steps[-1].name, *["neural"] * self.neural.enabled
        for key, chosen, choices in ("model", self.export.model, models), ("unit", self.export.unit, self.units):
            if chosen not in (None, *choices):
                raise ValueError(f"export.{key}={chosen} is not part of this run: choose from {', '.join(choices)}")
        return self

    @property
    def by_rule(self) -> bool:
        """Whether a word that is not in the user's lexicon is pronounced as Turkish spells it."""
        return self.text.normalize or self.lexicon is None

    def changed(self, changes: Tree) -> "Settings":
        tree = self.model_dump(mode="json")
        for key, value in changes.items():
            assign(tree, key, value, "experiments")
        return Settings.checked(tree, dict.fromkeys(changes, "experiments"))


def load_settings(config: str | None = None, assignments: Sequence[str] = ()) -> Settings:
    """Paths come back absolute, since the run moves into its work folder."""
    tree, origins = layered(config, assignments)
    tree["stemmer"]["model"] = _anchor_stemmer(tree["stemmer"]["model"])
    tree["experiments"]["stemmers"] = list(map(_anchor_stemmer, tree["experiments"]["stemmers"]))
    tree["neural"]["encoder"] = _anchor_model(tree["neural"]["encoder"])
    return _anchor(Settings.checked(tree, origins))


def _anchor(value: Any) -> Any:
    if isinstance(value, Path):
        return value.expanduser().absolute()
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: _anchor(field) for name, field in value})
    if isinstance(value, dict):
        return {key: _anchor(item) for key, item in value.items()}
    return type(value)(map(_anchor, value)) if isinstance(value, list | tuple) else value


def _anchor_model(name: Any) -> str | None:
    return name if name is None or is_hub_name(str(name)) else str(_anchor(Path(str(name))))


def _anchor_stemmer(model: Any) -> str:
    return model if model in ("shipped", *ARCHITECTURES) else str(_anchor(Path(str(model))))
