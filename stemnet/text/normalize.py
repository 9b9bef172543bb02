"""Written Turkish to spoken words: the same for transcripts, language-model text and scoring."""

import re
import unicodedata
from functools import cache, partial

from stemnet.text.letters import ALPHABET, drop_circumflexes
from stemnet.text.memo import Memo
from stemnet.text.quantities import JOINT
from stemnet.text.settings import TextSettings
from stemnet.text.tags import mark_noise
from stemnet.text.tokens import FULL_STOP, read_token
from stemnet.utils.symbols import MARKER, NOISE, UNKNOWN, is_reserved

# A line's reading is its tokens' readings end to end: words, each followed by a space, and these two marks.
_NOISE, _STOP = "\r", "\n"
# Stands for a space inside a token.
_GLUE = "\0"
_QUOTE_GOES_ON = rf"(?<=[.!?…][\"”’)] )(?=[{ALPHABET}])"
# The first look-behind rejects most spaces at once.
_JOINTS = re.compile(rf" (?<![{ALPHABET.replace('t', '')},] )(?:{JOINT}|{_QUOTE_GOES_ON})")
_CONTROL = re.compile("[\0-\x08\x0e-\x1b\x7f-\x9f]")


class Normalizer:
    """Normalising twice changes nothing, and no reserved symbol but `NOISE` comes out."""

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self._readings = _shared_readings(settings)

    def __reduce__(self) -> tuple[type, tuple[TextSettings]]:
        return Normalizer, (self.settings,)

    def transcript(self, line: str) -> str:
        """The spoken words, with `NOISE` for each noise tag and broken-off word."""
        return self._read(line).replace(_STOP, "").replace(_NOISE, f"{NOISE} ")[:-1]

    def words(self, line: str) -> str:
        """The spoken words alone."""
        return self._read(line).replace(_STOP, "").replace(_NOISE, "")[:-1]

    def sentences(self, line: str) -> list[str]:
        """`words`, cut where sentences end. Text that is not normalised is not cut."""
        return [sentence[:-1] for sentence in self._read(line).replace(_NOISE, "").split(_STOP) if sentence]

    def token(self, token: str) -> str:
        """`words` for a token out of context, at a fraction of the cost."""
        return self._readings[token].replace(_NOISE, "").rstrip()

    def _read(self, line: str) -> str:
        line = " ".join(line.replace("\ufeff", "").split())
        if not line.isprintable():
            line = " ".join(_CONTROL.sub(" ", line).split())
        if self.settings.normalize:
            line = _JOINTS.sub(_GLUE, mark_noise(unicodedata.normalize("NFC", line), inside_tokens=True))
        else:
            line = mark_noise(line, inside_tokens=False)
        return "".join(map(self._readings.__getitem__, line.split()))


@cache
def _shared_readings(settings: TextSettings) -> Memo[str]:
    """One table for each process, so that a worker keeps it from shard to shard."""
    return Memo(partial(_spoken, settings) if settings.normalize else _as_given)


def _as_given(token: str) -> str:
    word = token.strip(MARKER)
    if word in (NOISE, UNKNOWN):
        return _NOISE
    return "" if not word or is_reserved(word) else f"{word} "


def _spoken(settings: TextSettings, token: str) -> str:
    if token[0] in "<#" and is_reserved(token):
        return _as_given(token)
    reading = ""
    for word in read_token(token.replace(_GLUE, " ")):
        if word in (NOISE, FULL_STOP):
            reading += _NOISE if word == NOISE else _STOP
            continue
        if not settings.keep_apostrophes:
            word = word.replace("'", "")
        if not settings.keep_circumflexes and not word.isascii():
            word = drop_circumflexes(word)
        # What is left may itself need reading: the `km` of `k'm`.
        reading += f"{word} " if word == token or len(word) > 8 else _shared_readings(settings)[word]
    return reading
