"""The user's list of new words, each as it is written, and perhaps with how it sounds."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from stemnet.graph.dictionary import Dictionary, Lexicon
from stemnet.text.letters import ALPHABET, CAPITALS, lower
from stemnet.text.lexicon import Pronunciation
from stemnet.text.normalize import Normalizer
from stemnet.text.pronounce import PHONES, pronounce
from stemnet.text.suffixes import attach
from stemnet.utils.atomic import write_lines
from stemnet.utils.errors import StemnetError
from stemnet.utils.textfile import read_lines

# Genitive, dative, accusative, locative, ablative and instrumental; `attach` fits each to its name.
CASES = "nin", "ye", "yi", "de", "den", "yle"
# A listed word becomes about as likely as a common noun. A long list shares no more than the second figure.
WORD_PROBABILITY, MOST_LIST_PROBABILITY = 5e-4, 0.1
PROBLEMS_SHOWN = 20
_WORD = re.compile(r"[^\s,;\"“”«»‘•…()]+")
_SIGNS = re.compile(r"[^\w'.-]")
_CAPITALS = str.maketrans(ALPHABET, CAPITALS)

Item = TypeVar("Item")


class Entry(NamedTuple):
    spoken: str
    written: str
    phones: tuple[str, ...] = ()  # none: as the model or the spelling rules have it
    is_case_form: bool = False  # of a listed name


class Known(NamedTuple):
    """What the model knows before it gets the list."""

    dictionary: Dictionary
    written_forms: Mapping[str, str]
    by_rule: bool

    def pronunciations(self, spoken: str) -> Sequence[Pronunciation]:
        if spoken in self.dictionary.lexicon:
            return self.dictionary.lexicon[spoken]
        return [Pronunciation(phones)] if self.by_rule and (phones := pronounce(spoken)) else []

    def has_other_word(self, spoken: str, written: str, phones: tuple[str, ...]) -> bool:
        """Whether `spoken` is taken by a word that is both written and said otherwise, as `nice` is to `Nice`."""
        is_known = spoken in self.dictionary.lexicon or spoken in self.written_forms
        is_said_alike = any(phones == own.phones for own in self.pronunciations(spoken))
        return is_known and self.written_forms.get(spoken, spoken) != written and not is_said_alike


def read_word_list(path: Path, normalizer: Normalizer, known: Known) -> list[Entry]:
    """Lines of `Word`, `Several Words`, `Word<TAB>respelling` or `Word p h o n e s`."""
    return _read(path, partial(_entries, normalizer=normalizer, known=known))


def read_names(path: Path) -> dict[str, str]:
    """The same list for Whisper, which needs no phones: each way that it may write a word, and the user's way."""
    return dict(_read(path, _spellings))


def load_names(path: Path) -> dict[str, str]:
    """A model's own list, which its user may have emptied."""
    return dict(_read(path, _spellings, may_be_empty=True))


def save_names(names: Mapping[str, str], path: Path) -> None:
    """As a list that `read_names` reads."""
    write_lines(
        path, (written if heard == written else f"{written}\t{lower(heard)}" for heard, written in names.items())
    )


def listed_probability(words: float) -> float:
    """That of each of so many listed words."""
    return min(WORD_PROBABILITY, MOST_LIST_PROBABILITY / max(words, 1))


def _read(path: Path, parse: Callable[[str], Iterable[Item]], *, may_be_empty: bool = False) -> list[Item]:
    items: list[Item] = []
    problems = []
    for number, line in enumerate(read_lines(path), 1):
        try:
            if not (line := unicodedata.normalize("NFC", line).replace("’", "'").strip()).startswith("#"):
                items += parse(line)
        except ValueError as error:
            problems.append(f"{path}, line {number}: {error}")
    if len(problems) > PROBLEMS_SHOWN:
        problems[PROBLEMS_SHOWN:] = [f"and {len(problems) - PROBLEMS_SHOWN} more"]
    if problems or not (items or may_be_empty):
        raise StemnetError("\n".join(problems) or f"{path} holds no words: write a word or a name on each line")
    return items


def pronunciations(entries: Sequence[Entry], known: Known, source: Path | None) -> Lexicon:
    """Of each word those that are listed, or else the model's. A case form that has neither is left out."""
    given: dict[str, dict[Pronunciation, None]] = {entry.spoken: {} for entry in entries}
    for entry in entries:
        if entry.phones:
            given[entry.spoken][Pronunciation(entry.phones)] = None
    lexicon = {word: found for word, own in given.items() if (found := list(own) or known.pronunciations(word))}
    if silent := [entry.written for entry in entries if entry.spoken not in lexicon and not entry.is_case_form]:
        raise StemnetError(
            f"{source}: the model cannot pronounce {' '.join(silent[:PROBLEMS_SHOWN])}: write a tab after each, "
            f"and its phones from {' '.join(known.dictionary.phones)}"
        )
    return lexicon


def save_entries(entries: Iterable[Entry], path: Path) -> None:
    rows = ((own.spoken, own.written, " ".join(own.phones), "case" if own.is_case_form else "word") for own in entries)
    write_lines(path, dict.fromkeys(map("\t".join, rows)))


def load_entries(path: Path) -> list[Entry]:
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return [Entry(spoken, written, tuple(phones.split()), kind == "case") for spoken, written, phones, kind in rows]


def _words_and_sound(line: str, phones: set[str]) -> tuple[list[str], str]:
    head, _, sound = (part.strip().strip('"') for part in line.partition("\t"))
    words = _WORD.findall(head)
    if not sound and len(words) > 2 and phones.issuperset(words[1:]):
        words, sound = words[:1], " ".join(words[1:])
    if sound and len(words) != 1:
        raise ValueError(f"{head!r} is not one word: give a pronunciation to one word at a time")
    return words, sound


def _spellings(line: str) -> Iterator[tuple[str, str]]:
    words, sound = _words_and_sound(line, set(PHONES))
    if sound and not set(PHONES).issuperset(sound.split()):
        _respelt(sound, set(PHONES))
    for written in (word.strip(".:!?'") for word in words):
        if any(map(str.isalnum, written)):
            yield written, written
            if sound.isalpha() and sound != lower(written):
                yield sound if written.islower() else sound[0].translate(_CAPITALS) + sound[1:], written


def _entries(line: str, normalizer: Normalizer, known: Known) -> Iterator[Entry]:
    phones = set(known.dictionary.phones)
    words, sound = _words_and_sound(line, phones)
    in_phones = bool(sound) and phones.issuperset(sound.split())
    said = tuple(_respelt(sound, phones) if sound and not in_phones else sound.split())
    for position, word in enumerate(words, 1):
        written = word.strip(".:!?'") if normalizer.settings.normalize else word
        reading = normalizer.words(word).split()
        has_unread_sign = bool(_SIGNS.search(written)) and reading == normalizer.words(_SIGNS.sub("", word)).split()
        if sound and (len(reading) != 1 or has_unread_sign or known.has_other_word(reading[0], written, said)):
            # Under its usual reading, `TV+` would lend its spelling to every `TV`. So it goes by its sound.
            reading = ["".join(sound.split())]
        elif has_unread_sign and len(reading) == 1:
            raise ValueError(f"{written!r} would be heard as {reading[0]!r}: write a tab after it, and how it is said")
        if len(reading) != 1:
            yield from (Entry(spoken, spoken) for spoken in reading)
            continue
        yield Entry(reading[0], written, said)
        is_name = normalizer.settings.normalize and not written.islower() and _SIGNS.sub("", written).isalpha()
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
