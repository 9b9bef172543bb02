"""The `graph` section."""

from pydantic import Field

from stemnet.utils.config import Section


class GraphSettings(Section):
    silence_probability: float = Field(gt=0, lt=1)
    self_loop_scale: float = Field(ge=0)
    transition_scale: float = Field(ge=0)
    unknown_word: bool
