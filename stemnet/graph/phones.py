"""The phone inventory: word-position tags, ids, tree roots and questions, and HMM shapes."""

import re
from collections.abc import Iterable, Iterator, Sequence

SILENCE = "SIL"
SPOKEN_NOISE = "SPN"
SILENCE_PHONES = (SILENCE, SPOKEN_NOISE)
SPEECH_STATES = 3

# In Kaldi's order, with its names for them. Only silence phones also occur bare.
POSITIONS = {"_B": "begin", "_E": "end", "_I": "internal", "_S": "singleton"}
TAGS = tuple(POSITIONS)

_STRESSED_VOWEL = re.compile(r"([AEIOU][A-Z])[012]")


def variants(phones: Iterable[str]) -> list[str]:
    """Every form that these phones take in the phone table."""
    return [phone + tag for phone in phones for tag in (("", *TAGS) if phone in SILENCE_PHONES else TAGS)]


def position(variant: str) -> str:
    return POSITIONS.get(variant[-2:], "nonword")


def tag(phones: Sequence[str], *, starts_word: bool, ends_word: bool) -> str:
    """Space-separated phones with their tags. At a cut inside a word, a phone is internal like any other."""
    if len(phones) == 1 and starts_word:
        return phones[0] + ("_S" if ends_word else "_B")
    tagged = "_I ".join(phones) + ("_E" if ends_word else "_I")
    return tagged.replace("_I ", "_B ", 1) if starts_word else tagged


def tree_roots(phones: Iterable[str]) -> list[list[str]]:
    """Phones that start from one model: each alone, but the stresses of an ARPAbet vowel together."""
    roots: dict[str, list[str]] = {}
    for phone in sorted(phones):
        stressed = _STRESSED_VOWEL.fullmatch(phone)
        roots.setdefault(stressed[1] if stressed else phone, []).append(phone)
    return list(roots.values())


def phone_questions(phones: Iterable[str]) -> list[list[str]]:
    """Questions that clustering cannot find: whether a phone is silence, and which stress it has."""
    stressed = sorted(filter(_STRESSED_VOWEL.fullmatch, phones))
    stresses = ([phone for phone in stressed if phone.endswith(stress)] for stress in "012")
    return [list(SILENCE_PHONES), *filter(None, stresses)]


def position_questions(phones: Sequence[str]) -> list[list[str]]:
    """The variants of a phone share a root, so the tree needs these to tell them apart."""
    return [
        *([phone + tag for phone in phones] for tag in TAGS),
        *([phone + tag for phone in SILENCE_PHONES] for tag in ("", *TAGS)),
    ]


def topology(speech: Iterable[int], silence: Iterable[int]) -> Iterator[str]:
    """Kaldi's usual HMMs: three states left to right, and for silence five, the middle three in any order."""

    def stay_or_leave(state: int) -> dict[int, float]:
        return {state: 0.75, state + 1: 0.25}

    entering, middle = dict.fromkeys(range(4), 0.25), dict.fromkeys(range(1, 5), 0.25)
    shapes = [
        (speech, [stay_or_leave(state) for state in range(SPEECH_STATES)]),
        (silence, [entering, middle, middle, middle, stay_or_leave(4)]),
    ]
    yield "<Topology>"
    for ids, states in shapes:
        yield from ("<TopologyEntry>", "<ForPhones>", " ".join(map(str, ids)), "</ForPhones>")
        for state, transitions in enumerate(states):
            arcs = " ".join(f"<Transition> {target} {probability}" for target, probability in transitions.items())
            yield f"<State> {state} <PdfClass> {state} {arcs} </State>"
        yield from (f"<State> {len(states)} </State>", "</TopologyEntry>")
    yield "</Topology>"
