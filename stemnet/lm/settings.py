"""The `lm` section."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from stemnet.lm import MAX_ORDER
from stemnet.utils.config import Section


class LmSettings(Section):
    order: Annotated[int, Field(ge=1, le=MAX_ORDER)] | None
    texts: list[Path]
    arpa: Path | None
    weight: Annotated[float, Field(ge=0, le=1)] | None
    graph_ngrams: PositiveInt | None
    prune_threshold: Annotated[float, Field(ge=0)] | None
    min_word_count: NonNegativeInt
    memory_gb: Annotated[float, Field(gt=0)]
    toolkit: Literal["stemnet", "srilm"]
    srilm_options: list[Annotated[str, Field(coerce_numbers_to_str=True)]]
