"""The settings of `conf/gmm.yaml` and `conf/neural.yaml`."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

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
        if len({"neural", "encoder", *(step.name for step in self.steps)}) < len(self.steps) + 2:
            raise ValueError("each step needs a name of its own, other than neural and encoder")
        return self

    @property
    def options(self) -> GmmOptions:
        return GmmOptions(**self.model_dump(exclude={"steps"}))


class NeuralSettings(Section):
    enabled: bool
    encoder: str | None
    encoder_layer: PositiveInt | None
    full_rate_layers: NonNegativeInt | None
    speeds: tuple[Annotated[float, Field(ge=0.7, le=1.4)], ...]
    fine_tune: bool | None
    encoder_epochs: PositiveInt | None
    encoder_learning_rate: PositiveFloat
    leaves: PositiveInt | None
    layers: PositiveInt | None
    width: PositiveInt | None
    epochs: PositiveInt | None
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    dropout: Annotated[float, Field(ge=0, lt=1)]
    tempo: Annotated[float, Field(ge=0, lt=1)]
    voices: NonNegativeFloat
    distortion: NonNegativeFloat
    masks: Annotated[float, Field(ge=0, lt=1)]
    seed: int
    device: Literal["auto", "cpu", "cuda"]
    threads: PositiveInt | None

    def leaves_for(self, hours: float) -> int:
        return self.leaves or round(420 * hours**0.33)

    def sizes_for(self, hours: float) -> tuple[int, int, int]:
        """Layers, width and epochs. Three hours get 8, 256 and 30; a hundred get 12, 640 and 6.

        An encoder has done most of the work, so a network on it gets a quarter of the layers, and fewer epochs.
        """
        scale, (depth, passes) = max(hours, 0.25) / 3, (2, 20) if self.encoder else (8, 30)
        layers, width = round(depth * scale**0.125), 64 * round(4 * scale**0.25)
        return self.layers or layers, self.width or width, self.epochs or max(round(passes / scale**0.45), 4)

    def speeds_for(self, hours: float) -> list[float]:
        return list(dict.fromkeys(self.speeds)) or ([1.0, 0.9, 1.1] if hours < 5 else [1.0])

    def encoder_epochs_for(self, hours: float) -> int:
        return self.encoder_epochs or max(self.sizes_for(hours)[2] // 2, 1)
