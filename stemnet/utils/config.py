"""The defaults in `conf/`, and the base of every settings class."""

from functools import cache
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict

PACKAGE = Path(__file__).resolve().parent.parent


class Section(BaseModel):
    """Types and limits of some settings. Their default values stand in `conf/` alone."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def shipped(cls, name: str, /, **changes: Any) -> Self:
        """The section `name` as `conf/NAME.yaml` ships it."""
        return cls(**{**defaults(name)[name], **changes})


@cache
def defaults(name: str) -> dict[str, Any]:
    return yaml.safe_load((PACKAGE / "conf" / f"{name}.yaml").read_text(encoding="utf-8"))
