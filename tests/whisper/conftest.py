import pytest
import soundfile

from stemnet.local.demo_voices import Session, Speaker, record
from stemnet.pretrained.hub import find_model
from stemnet.whisper.tokens import Tokens


@pytest.fixture(scope="session")
def tiny():
    return find_model("openai/whisper-tiny", ["whisper"], "")


@pytest.fixture(scope="session")
def tokens(tiny):
    return Tokens(tiny)


@pytest.fixture(scope="session")
def speak(tmp_path_factory):
    def speak(sentences, language="tr"):
        """The 16-bit samples of each, in espeak-ng's own voice."""
        folder = tmp_path_factory.mktemp("spoken")
        files = {folder / f"{number}.wav": text for number, text in enumerate(sentences)}
        record(Session(Speaker(language, (30, 30), f"language {language}\n", (150, 151), (50, 51)), files))
        return [soundfile.read(file, dtype="int16")[0] for file in files]

    return speak
