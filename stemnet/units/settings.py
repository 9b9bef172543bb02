"""The `subwords` section of the settings."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from stemnet.utils.config import Section


class MorfSettings(Section):
    more_than: NonNegativeInt
    iterations: PositiveInt
    lexicon_weight: PositiveFloat
    longest_suffix: PositiveInt


class CompareSettings(Section):
    units: list[str] = Field(min_length=1)
    sizes: list[PositiveInt] = Field(min_length=1)
    parts: list[Annotated[float, Field(gt=0, le=1)]]
    seed: NonNegativeInt


class SubwordSettings(Section):
    morf: MorfSettings
    compare: CompareSettings
