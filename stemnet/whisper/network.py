"""Whisper's network, which reads windows of 30 seconds."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from stemnet.audio.read import FULL_SCALE
from stemnet.learning import choose_device
from stemnet.pretrained import ATTENTION, RATE
from stemnet.pretrained.hardware import for_inference
from stemnet.pretrained.loading import load_pretrained, load_processor
from stemnet.whisper.decoder import Decoding
from stemnet.whisper.search import Guide, Reading, search
from stemnet.whisper.tokens import Tokens
from stemnet.whisper.windows import Window, joined, speech_so_far


class Whisper:
    """Several threads may call it at once."""

    def __init__(self, folder: Path, tokens: Tokens, language: str, beams: int) -> None:
        self.tokens, self._beams, self._prompt = tokens, beams, tokens.prompt(language)
        self.device, self._extractor = choose_device("auto"), load_processor(WhisperFeatureExtractor, folder)
        self._model = load_pretrained(WhisperForConditionalGeneration, folder, attention=ATTENTION)
        for_inference(self._model, self.device)
        config = self._model.config
        heads = [
            (layer, head) for layer in range(config.decoder_layers) for head in range(config.decoder_attention_heads)
        ]
        # A fine-tuned model may name none, and a distilled one may name those of its teacher.
        named = list(map(tuple, tokens.generation.get("alignment_heads") or ()))
        self._alignment_heads = named if named and set(named) <= set(heads) else heads[len(heads) // 2 :]

    @torch.inference_mode()
    def read(self, windows: Sequence[Window], guides: Sequence[Guide]) -> list[Reading]:
        """No window affects the reading of another."""
        audio = torch.cat([self._encode(joined(window)) for window in windows])
        decoding = Decoding(self._model, audio, self._beams, self._alignment_heads)
        return search(decoding, self.tokens, self._prompt, [*map(speech_so_far, windows)], guides)

    def _encode(self, samples: np.ndarray) -> torch.Tensor:
        spectra = self._extractor(samples / FULL_SCALE, sampling_rate=RATE, return_tensors="pt").input_features
        encoder = self._model.model.encoder
        return encoder(spectra.to(self.device, encoder.conv1.weight.dtype)).last_hidden_state
