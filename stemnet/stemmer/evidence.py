"""The candidate stems of a word, and what the training pairs and unlabelled text say about each."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress, count, repeat
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from stemnet.stemmer.alignment import Rewrite, rewrite_of, surface_cut
from stemnet.stemmer.network import Labels, by_length

# The columns of the table. Of the training words, how many have the string as their stem, as their ending, or as a
# start that stops before, at or past the cut; how often text has it as a word, and with how many different endings.
STEM, ENDING, BEFORE_CUT, AT_CUT, PAST_CUT, FREQUENCY, VARIETY = range(7)
COLUMNS = 7
FEATURES = 13
# A stem's profile has a bit for each of the commonest starts of endings. It tells verbs from nouns, and both from
# strings that merely begin many words.
PROFILE_BITS = 64
PROFILE_LETTERS = 2
# Starts that reach further past the cut would swell the table and say nothing new.
REACH = 4
# A rewrite that makes this many stems is a rule, and may make unheard-of ones.
RULE_STEMS = 7
UNCHANGED, SHORTENED, IRREGULAR, FIRST_RULE = range(4)


class Rule(NamedTuple):
    rewrite: Rewrite
    next_letters: str


class Candidates(NamedTuple):
    """For each candidate: its word's place in the batch, its cut, its stem, and the number of its rule."""

    words: np.ndarray
    cuts: np.ndarray
    stems: list[str]
    rules: np.ndarray


@dataclass
class Evidence:
    """A table of strings. Row 0 stands for every string that is not in it, and stays zero."""

    rows: dict[str, int]
    counts: np.ndarray
    profiles: np.ndarray
    profile_starts: list[str]
    rules: list[Rule]
    variants: dict[str, list[str]]

    def __post_init__(self) -> None:
        self._bits = {start: 1 << bit for bit, start in enumerate(self.profile_starts)}
        self._rules_at: dict[str, list[tuple[int, Rewrite]]] = defaultdict(list)
        for number, (rewrite, next_letters) in enumerate(self.rules, FIRST_RULE):
            for letter in next_letters:
                self._rules_at[rewrite.surface[-1] + letter].append((number, rewrite))

    @classmethod
    def gather(cls, labels: Labels, text: Mapping[str, int]) -> Self:
        marks = list(_marks(labels))
        rows = {string: row for row, string in enumerate(dict.fromkeys(["\n", *(string for string, _ in marks)]))}
        starts = Counter(string[:PROFILE_LETTERS] for string, column in marks if column == ENDING)
        profile_starts = [start for start, _ in starts.most_common(PROFILE_BITS)]
        counts = np.zeros((len(rows), COLUMNS), np.int32)
        evidence = cls(rows, counts, np.zeros(len(rows), np.uint64), profile_starts, *_find_rules(labels))
        evidence._tally(marks, 1)
        evidence._observe({**dict.fromkeys(labels, 1), **text})
        return evidence

    def _count(self, string: str, column: int) -> int:
        return self.counts.item(self.rows.get(string, 0), column)

    @contextmanager
    def without(self, labels: Labels) -> Iterator[None]:
        """Forget these pairs for a while, so that a training word looks as a new word will."""
        marks = list(_marks(labels))
        self._tally(marks, -1)
        yield
        self._tally(marks, 1)

    def candidates(self, words: Sequence[str]) -> Candidates:
        """Every start of every word, in order, and then the rewritten ones. The words have one length."""
        length = len(words[0])
        stems = [word[:cut] for word in words for cut in range(1, length + 1)]
        places, rules = list(range(len(stems))), [UNCHANGED] * len(stems)
        junctions = [word[cut - 1 : cut + 1] for word in words for cut in range(1, length + 1)]
        for place in compress(count(), map(self._rules_at.__contains__, junctions)):
            for number, (old, new) in self._rules_at[junctions[place]]:
                if stems[place].endswith(old):
                    stems.append(stems[place][: -len(old)] + new)
                    places.append(place)
                    rules.append(number)
        for place in compress(range(len(junctions)), map(self.variants.__contains__, stems)):
            surface = stems[place]
            for stem in self.variants[surface]:
                is_shortened = surface == stem[:-2] + stem[-1]
                if self._count(stem, STEM) and (is_shortened or self._count(surface, AT_CUT)):
                    stems.append(stem)
                    places.append(place)
                    rules.append(SHORTENED if is_shortened else IRREGULAR)
        word_numbers, offsets = np.divmod(places, length)
        return Candidates(word_numbers, offsets + 1, stems, np.array(rules))

    def describe(self, words: Sequence[str], candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
        """Features [candidates, FEATURES], and packed profiles [candidates, PROFILE_BITS / 8].

        The word in hand counts as seen in text, as every training word is, and adds nothing to a stem's variety.
        """
        length = len(words[0])
        places = candidates.words * length + candidates.cuts - 1
        stem_rows = self._find(candidates.stems)
        ending_counts, ending_bits = self._endings(words, candidates)
        stem, surface = self.counts[stem_rows], self.counts[stem_rows[places]]
        word_frequency = self.counts[self._find(words), FREQUENCY][candidates.words]
        is_whole = candidates.cuts == length
        counted = (word_frequency > 0) & (ending_counts > 0) & ~is_whole
        counts = [
            stem[:, STEM],
            np.maximum(stem[:, FREQUENCY], is_whole),
            np.maximum(stem[:, VARIETY] - counted, 0),
            surface[:, BEFORE_CUT],
            surface[:, AT_CUT],
            surface[:, PAST_CUT],
            ending_counts,
            np.maximum(word_frequency, 1),
        ]
        flags = [counts[0] > 0, counts[1] > 0, counts[5] > 0, ending_counts > 0, is_whole]
        features = np.stack([*np.log1p(counts, dtype=np.float32) / 2, *flags], axis=1)
        profiles = (self.profiles[stem_rows] | ending_bits).astype("<u8")
        return features, profiles.view(np.uint8).reshape(len(places), -1)

    def _find(self, strings: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.rows.get, strings, repeat(0)), np.int64)

    def _endings(self, words: Sequence[str], candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
        """How many training words have each candidate's ending, and that ending's bit in a profile."""
        cuts = range(1, len(words[0]) + 1)
        endings = [word[cut:] for word in words for cut in cuts]
        counts = self.counts[self._find(endings), ENDING]
        bits = np.zeros(len(endings), np.uint64)
        known = counts.nonzero()[0]
        bits[known] = [self._bits.get(endings[place][:PROFILE_LETTERS], 0) for place in known.tolist()]
        places = candidates.words * len(cuts) + candidates.cuts - 1
        return counts[places], bits[places]

    def _tally(self, marks: list[tuple[str, int]], step: int) -> None:
        strings, columns = zip(*marks, strict=True)
        np.add.at(self.counts, (self._find(strings), columns), step)

    def _observe(self, text: Mapping[str, int]) -> None:
        """Credit each word of the text to every candidate that leaves a known ending."""
        stems, bits = [], []
        for words in by_length(text, 4096):
            candidates = self.candidates(words)
            ending_counts, ending_bits = self._endings(words, candidates)
            known = ((ending_counts > 0) & (candidates.cuts < len(words[0]))).nonzero()[0]
            stems += [candidates.stems[place] for place in known.tolist()]
            bits.append(ending_bits[known])
        for string in (*text, *stems):
            self.rows.setdefault(string, len(self.rows))
        self.counts = np.pad(self.counts, ((0, len(self.rows) - len(self.counts)), (0, 0)))
        self.counts[self._find(text), FREQUENCY] = list(text.values())
        stem_rows = self._find(stems)
        self.counts[:, VARIETY] = np.bincount(stem_rows, minlength=len(self.rows))
        self.profiles = np.zeros(len(self.rows), np.uint64)
        np.bitwise_or.at(self.profiles, stem_rows, np.concatenate(bits))

    def save(self, path: Path) -> None:
        # Sorted strings and whole columns compress best.
        strings = sorted(list(self.rows)[1:])
        order = np.append(0, self._find(strings))
        rules = json.dumps([self.profile_starts, self.rules, self.variants])
        np.savez_compressed(
            path,
            strings=np.frombuffer("\n".join(strings).encode(), np.uint8),
            counts=np.ascontiguousarray(self.counts[order].T),
            profiles=self.profiles[order],
            rules=np.frombuffer(rules.encode(), np.uint8),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            strings = ["\n", *arrays["strings"].tobytes().decode().split("\n")]
            profile_starts, rules, variants = json.loads(arrays["rules"].tobytes())
            return cls(
                dict(zip(strings, range(len(strings)), strict=True)),
                np.ascontiguousarray(arrays["counts"].T),
                arrays["profiles"],
                profile_starts,
                [Rule(Rewrite(*rewrite), next_letters) for rewrite, next_letters in rules],
                variants,
            )


def _marks(labels: Labels) -> Iterator[tuple[str, int]]:
    """The cells of the table that these pairs count in."""
    for word, stems in labels.items():
        for stem in stems:
            cut = surface_cut(word, stem)
            yield from ((stem, STEM), (word[cut:], ENDING), (word[:cut], AT_CUT))
            yield from ((word[:end], BEFORE_CUT) for end in range(1, cut))
            yield from ((word[:end], PAST_CUT) for end in range(cut + 1, min(cut + REACH, len(word)) + 1))


def _find_rules(labels: Labels) -> tuple[list[Rule], dict[str, list[str]]]:
    """The rewrites that may make any stem, and the known stems that other surfaces may stand for."""
    uses = defaultdict(list)
    for word, stems in labels.items():
        for stem in stems:
            if not word.startswith(stem):
                cut = surface_cut(word, stem)
                uses[rewrite_of(word[:cut], stem)].append((word[:cut], word[cut : cut + 1], stem))
    rules, variants = [], defaultdict(set)
    dropped: Counter[str] = Counter()
    for rewrite, cases in sorted(uses.items()):
        made = len({stem for _, next_letter, stem in cases if next_letter})
        if made >= RULE_STEMS:
            rules.append(Rule(rewrite, "".join(sorted({next_letter for _, next_letter, _ in cases}))))
        elif rewrite.stem[1:] == rewrite.surface:
            dropped[rewrite.stem[0]] += made
        for surface, next_letter, stem in cases:
            if made < RULE_STEMS or not next_letter:
                variants[surface].add(stem)
    # A letter that some stems lose before their last (`ağız`, `ağzı`) may be lost by any (`göğüs`, `göğsü`).
    for stem in {stem for stems in labels.values() for stem in stems}:
        if len(stem) > 3 and dropped[stem[-2]] > 1:
            variants[stem[:-2] + stem[-1]].add(stem)
    return rules, {surface: sorted(stems) for surface, stems in sorted(variants.items())}
