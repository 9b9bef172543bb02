"""The defaults in `conf/`, as plain data."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

PACKAGE = Path(__file__).resolve().parent.parent


@cache
def defaults(name: str) -> dict[str, Any]:
    return yaml.safe_load((PACKAGE / "conf" / f"{name}.yaml").read_text(encoding="utf-8"))
