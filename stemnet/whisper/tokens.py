"""Whisper's tokens, and the ones that its generation settings name."""

from collections.abc import Sequence
from pathlib import Path

from transformers import WhisperTokenizer

from stemnet.pretrained.hub import read_config
from stemnet.pretrained.loading import load_processor
from stemnet.utils.errors import StemnetError

GENERATION = "generation_config.json"
MULTILINGUAL_TOKENS = 51_865
UNSPACED_LANGUAGES = "ja", "km", "lo", "my", "th", "yue", "zh"
# How a byte-level tokenizer writes a space.
SPACE = "Ġ"


class Tokens:
    """Those of text come first, and `end` follows them."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = load_processor(WhisperTokenizer, folder).backend_tokenizer
        find = self._find = self._tokenizer.token_to_id
        if not find("<|notimestamps|>"):
            raise StemnetError(f"{folder} has no tokenizer.json: copy that of the Whisper model that it was made from")
        # Older models keep these settings with the rest.
        self.generation = read_config(folder) | (
            read_config(folder, GENERATION) if (folder / GENERATION).exists() else {}
        )
        self.end: int = find("<|endoftext|>")
        self.no_speech = find("<|nospeech|>") or find("<|nocaptions|>")
        # Signs of what is no speech, such as brackets and notes.
        self.suppressed = [token for token in self.generation.get("suppress_tokens") or () if token < self.end]

    def prompt(self, language: str) -> list[int]:
        """Asks for a transcript with no time stamps."""
        is_multilingual = self.generation["vocab_size"] >= MULTILINGUAL_TOKENS
        codes = sorted(name.strip("<|>") for name in self.generation.get("lang_to_id") or ()) or [language]
        if not is_multilingual and language != "en":
            raise StemnetError("this Whisper knows only English: add --language en, or take a model without .en")
        if is_multilingual and (language not in codes or not self._find(f"<|{language}|>")):
            raise StemnetError(f"Whisper has no language {language}: give one of {' '.join(codes)}")
        if language in UNSPACED_LANGUAGES:
            raise StemnetError(
                f"the language {language} writes no spaces, by which stemnet finds words and their times"
            )
        names = "startoftranscript", *[language, "transcribe"] * is_multilingual, "notimestamps"
        return [self._find(f"<|{name}|>") for name in names]

    def starts_word(self, token: int) -> bool:
        return token == self.end or self._tokenizer.id_to_token(token).startswith(SPACE)

    def text(self, tokens: Sequence[int]) -> str:
        """Without a letter of which only some bytes are there."""
        return self._tokenizer.decode(list(tokens)).replace("\N{REPLACEMENT CHARACTER}", "")

    def of_word(self, word: str) -> tuple[int, ...]:
        """Text that looks like a special token stays text."""
        return tuple(
            token for token in self._tokenizer.encode(f" {word}", add_special_tokens=False).ids if token < self.end
        )
