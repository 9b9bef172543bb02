import random

import pytest
import torch

from stemnet import Stemmer
from stemnet.stemmer.settings import StemmerSettings


@pytest.fixture(scope="session")
def shipped():
    return Stemmer.load()


@pytest.fixture(autouse=True)
def one_thread():
    """Tiny networks gain nothing from threads, and lose much on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def settings():
    sizes = {"layers": 1, "embedding": 16, "state": 32, "dropout": 0, "epochs": 6, "batch": 32, "learning_rate": 0.03}
    return StemmerSettings.shipped(
        "stemmer",
        ranker=sizes,
        attention=sizes,
        plain=sizes | {"layers": 2, "epochs": 14, "learning_rate": 0.015},
        device="cpu",
    )


@pytest.fixture(scope="session")
def language():
    """Pairs of an invented language, in which a stem's last `t` becomes `d` before a vowel."""
    chance = random.Random(0)
    stems = [first + vowel + last for first in "bfgkpv" for vowel in "aou" for last in "lrt"]
    endings = ["", "es", "em", "ix", "nix", "zem", "zes"]
    pairs = [
        ((stem.replace("t", "d") if ending[:1] in ("e", "i") else stem) + ending, stem)
        for stem in stems
        for ending in endings
    ]
    return chance.sample(pairs, len(pairs))


@pytest.fixture
def pair_file(language, tmp_path):
    """All but the first 40 pairs."""
    path = tmp_path / "pairs.tsv"
    path.write_text("".join(f"{word}\t{stem}\n" for word, stem in language[40:]))
    return path
