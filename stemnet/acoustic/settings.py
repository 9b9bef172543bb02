"""The settings of `conf/gmm.yaml`."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from stemnet.utils.config import Section

# Each names a module of `stemnet.acoustic.methods`.
METHODS = "monophone", "deltas", "lda_mllt", "sat"


class GmmStep(Section):
    name: Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")]
    method: str
    iterations: PositiveInt
    realign: tuple[PositiveInt, ...]
    transform: tuple[PositiveInt, ...]
    size: PositiveFloat
    leaves: PositiveInt | None
    gaussians: PositiveInt | None
    hours: PositiveFloat | None
    silence_boost: PositiveFloat

    def leaves_for(self, hours: float) -> int:
        """The curves pass near Kaldi's choices for 5, 100 and 960 hours of LibriSpeech."""
        return self.leaves or round(1500 * hours**0.25 * self.size**0.5)

    def gaussians_for(self, hours: float) -> int:
        return self.gaussians or round(7000 * hours**0.45 * self.size)


class GmmOptions(Section):
    beam: PositiveFloat
    variance_smoothing: NonNegativeFloat
    splice_context: PositiveInt
    lda_dimension: PositiveInt
    most_unaligned: Annotated[float, Field(ge=0, le=1)]


class GmmSettings(GmmOptions):
    steps: Annotated[tuple[GmmStep, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _check_steps(self) -> Self:
        methods = [step.method for step in self.steps]
        if unknown := set(methods) - set(METHODS):
            raise ValueError(f"no training method is called {unknown.pop()}: choose from {', '.join(METHODS)}")
        if methods[0] != "monophone" or "monophone" in methods[1:]:
            raise ValueError("the first of the steps, and no other, must have the method monophone")
        if len({step.name for step in self.steps}) < len(self.steps):
            raise ValueError("two steps have the same name: rename one")
        return self

    @property
    def options(self) -> GmmOptions:
        return GmmOptions(**self.model_dump(exclude={"steps"}))
