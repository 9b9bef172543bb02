from pathlib import Path

import pytest

from stemnet.graph.dictionary import phone_set, write_dictionary
from stemnet.graph.lang import write_lang
from stemnet.graph.settings import GraphSettings


@pytest.fixture
def make_lang(tmp_path, monkeypatch):
    """Build a lang folder by relative paths, inside a folder whose name would break Kaldi's specifiers."""
    work = tmp_path / "Ali'nin işi, 2"
    work.mkdir()
    monkeypatch.chdir(work)

    def make(tokens, user_lexicon=None, name="lang", by_rule=True, **settings):
        phones = phone_set(user_lexicon, by_rule=by_rule)
        write_dictionary(tokens, phones, user_lexicon, Path("dict"), by_rule=by_rule)
        write_lang(Path("dict"), Path(name), GraphSettings.shipped("graph", **settings))
        return Path(name)

    return make
