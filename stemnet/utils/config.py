"""The base of every settings class."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from stemnet.utils.defaults import defaults


class Section(BaseModel):
    """Types and limits of some settings. Their default values stand in `conf/` alone."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def shipped(cls, name: str, /, **changes: Any) -> Self:
        """The section `name` as `conf/NAME.yaml` ships it."""
        return cls(**{**defaults(name)[name], **changes})
