"""The settings of `conf/decode.yaml`."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from stemnet.utils.config import Section


class Beams(Section):
    beam: PositiveFloat
    max_active: Annotated[int, Field(ge=10)] | None


class AdaptationSettings(Section):
    search: Beams
    passes: PositiveInt
    seconds: PositiveFloat


class DecodeSettings(Section):
    search: Beams
    lattice_beam: PositiveFloat
    lm_weight: PositiveFloat
    adaptation: AdaptationSettings


class ScoringSettings(Section):
    lm_weights: tuple[PositiveInt, PositiveInt]
    penalties: tuple[float, float]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.lm_weights[0] > self.lm_weights[1] or self.penalties[0] > self.penalties[1]:
            raise ValueError("give the lowest value first")
        return self
