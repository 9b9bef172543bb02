"""The user's list of new words, each as it is written, and perhaps with how it sounds."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from stemnet.text.normalize import Normalizer
from stemnet.text.pronounce import pronounce
from stemnet.text.suffixes import attach
from stemnet.utils.errors import StemnetError
from stemnet.utils.textfile import read_lines

# Genitive, dative, accusative, locative, ablative and instrumental; `attach` fits each to its name.
CASES = "nin", "ye", "yi", "de", "den", "yle"
PROBLEMS_SHOWN = 20
_WORD = re.compile(r"[^\s,;\"“”()]+")


class Entry(NamedTuple):
    spoken: str
    written: str
    phones: tuple[str, ...] = ()  # none: as the model or the spelling rules have it
    is_case_form: bool = False  # of a listed name


def read_word_list(path: Path, normalizer: Normalizer, phones: Collection[str]) -> list[Entry]:
    """Lines of `Word`, `Several Words`, `Word<TAB>respelling` or `Word p h o n e s`."""
    entries: list[Entry] = []
    problems = []
    for number, line in enumerate(read_lines(path), 1):
        try:
            entries += _entries(unicodedata.normalize("NFC", line).replace("’", "'").strip(), normalizer, set(phones))
        except ValueError as error:
            problems.append(f"{path}, line {number}: {error}")
    if len(problems) > PROBLEMS_SHOWN:
        problems[PROBLEMS_SHOWN:] = [f"and {len(problems) - PROBLEMS_SHOWN} more"]
    if problems or not entries:
        raise StemnetError("\n".join(problems) or f"{path} holds no words: write a word or a name on each line")
    return entries


def _entries(line: str, normalizer: Normalizer, phones: set[str]) -> Iterator[Entry]:
    if line.startswith("#"):
        return
    head, _, sound = (part.strip() for part in line.partition("\t"))
    words = _WORD.findall(head)
    if not sound and len(words) > 2 and phones.issuperset(words[1:]):
        words, sound = words[:1], " ".join(words[1:])
    readings = [normalizer.words(word).split() for word in words]
    if sound and sum(map(len, readings)) != 1:
        raise ValueError(f"{head!r} is not read as one word: give a pronunciation to one word at a time")
    in_phones = bool(sound) and phones.issuperset(sound.split())
    said = _respelt(sound, phones) if sound and not in_phones else sound.split()
    for position, (word, reading) in enumerate(zip(words, readings, strict=True), 1):
        written = word.strip(".:!?'") if normalizer.settings.normalize else word
        if len(reading) != 1:
            yield from (Entry(spoken, spoken) for spoken in reading)
            continue
        yield Entry(reading[0], written, tuple(said))
        is_name = normalizer.settings.normalize and not written.islower() and written.isalpha()
        # Phones do not tell which vowel a suffix must agree with.
        if is_name and position == len(words) and not in_phones:
            yield from _case_forms(written, reading[0], sound, normalizer)


def _respelt(sound: str, phones: set[str]) -> list[str]:
    said = pronounce(sound) if sound.islower() else ()
    if not said or not phones.issuperset(said):
        raise ValueError(
            f"after the tab, {sound!r} is neither a Turkish respelling in lower case nor a row of the model's phones "
            f"({' '.join(sorted(phones))}): correct it, or put a space for the tab if it is part of the name"
        )
    return list(said)


def _case_forms(written: str, spoken: str, respelling: str, normalizer: Normalizer) -> Iterator[Entry]:
    apostrophe = "'" if normalizer.settings.keep_apostrophes else ""
    for case in CASES:
        heard, _, suffix = attach(respelling or spoken, case).rpartition("'")
        said = pronounce(heard + suffix) if respelling else ()
        yield Entry(f"{spoken}{apostrophe}{suffix}", f"{written}'{suffix}", said, is_case_form=True)
