"""The `text` section."""

from stemnet.utils.config import Section


class TextSettings(Section):
    normalize: bool
    keep_apostrophes: bool
    keep_circumflexes: bool
