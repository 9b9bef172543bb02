from collections import Counter
from itertools import product

import pytest

BACK_STEMS = "masa kapı oda araba yol kol dal kuzu bal kar sıra para çanta tarla balkon kadın orman yıl"
FRONT_STEMS = "ev el göl köy dil deniz kalem şehir gemi kedi dere bilgi defter tren öğretmen pencere ülke gün"


@pytest.fixture(scope="session")
def language():
    """The true morphs of each word of a small, regular part of Turkish."""
    back = product(BACK_STEMS.split(), ["", "lar"], ["", "da", "dan"])
    front = product(FRONT_STEMS.split(), ["", "ler"], ["", "de", "den"])
    return {"".join(morphs): tuple(filter(None, morphs)) for morphs in (*back, *front)}


@pytest.fixture(scope="session")
def counts(language):
    return Counter({word: 6 + number % 17 for number, word in enumerate(language)})


@pytest.fixture(scope="session")
def table(language, tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "splits.tsv"
    path.write_text("".join(f"{word}\t{' '.join(morphs)}\n" for word, morphs in language.items()), encoding="utf-8")
    return path
