"""Whisper's decoder, a token at a time, for the beams of several windows at once.

`transformers` copies the audio's keys for every beam, and reorders all earlier keys at every step. Here a window's
beams share both, and a mask says which of the earlier tokens are a beam's own.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from stemnet.pretrained.hardware import attention_type

# The earlier keys grow by this many steps, since oneDNN compiles a kernel for each shape that it meets.
STEPS_AT_ONCE = 8


class Decoding:
    """`model` is a `WhisperForConditionalGeneration`, and `audio` (windows, frames, width) is from its encoder."""

    def __init__(self, model: Any, audio: Tensor, beams: int, alignment_heads: Sequence[Sequence[int]]) -> None:
        self._decoder, self._output, self.beams, self._step = model.model.decoder, model.proj_out, beams, 0
        self._heads, self._type = model.config.decoder_attention_heads, attention_type(audio.device)
        self.most_steps: int = model.config.max_target_positions
        layers, self.device = self._decoder.layers, audio.device
        self._aligning = [[head for own, head in alignment_heads if own == layer] for layer in range(len(layers))]
        self._audio = [
            [
                torch.cat([self._split(project(own[None]).to(self._type)) for own in audio]).contiguous()
                for project in pair
            ]
            for pair in ((layer.encoder_attn.k_proj, layer.encoder_attn.v_proj) for layer in layers)
        ]
        self._past = [[part[:, :, :0] for part in pair] for pair in self._audio]
        self._past_mask = audio.new_empty((len(audio), 1, beams, 0), dtype=self._type)

    def advance(self, tokens: Tensor, parents: Tensor) -> tuple[Tensor, Tensor]:
        """Append (windows, beams) tokens, each to the beam that `parents` names.

        Returns the (windows, beams, width) states for `logits`, and the mean attention of the alignment heads,
        (windows, beams, frames).
        """
        new = self._make_room(parents)
        hidden = self._decoder.embed_tokens(tokens) + self._decoder.embed_positions.weight[self._step]
        listened = []
        for layer, audio, past, heads in zip(
            self._decoder.layers, self._audio, self._past, self._aligning, strict=True
        ):
            own, normal = layer.self_attn, layer.self_attn_layer_norm(hidden)
            past[0][:, :, new], past[1][:, :, new] = self._split(own.k_proj(normal)), self._split(own.v_proj(normal))
            hidden += self._attend(own, normal, past, self._past_mask)[0]
            heard, weights = self._attend(layer.encoder_attn, layer.encoder_attn_layer_norm(hidden), audio, None)
            hidden += heard
            hidden += layer.fc2(functional.gelu(layer.fc1(layer.final_layer_norm(hidden))))
            listened += [weights[:, heads]] if heads else []
        self._step += 1
        return hidden, torch.cat(listened, 1).float().mean(1)

    def logits(self, states: Tensor) -> Tensor:
        return self._output(self._decoder.layer_norm(states)).float()

    def keep(self, windows: list[int]) -> None:
        """Go on with only these."""
        self._past_mask = self._past_mask[windows]
        for pair in *self._audio, *self._past:
            pair[:] = (part[windows] for part in pair)

    def _make_room(self, parents: Tensor) -> slice:
        """Where this step's keys go."""
        beams = self.beams
        if self._step % STEPS_AT_ONCE == 0:
            self._past_mask = functional.pad(self._past_mask, (0, STEPS_AT_ONCE * beams), value=-torch.inf)
            for pair in self._past:
                pair[:] = (functional.pad(part, (0, 0, 0, STEPS_AT_ONCE * beams)) for part in pair)
        new = slice(self._step * beams, (self._step + 1) * beams)
        self._past_mask = self._past_mask.take_along_dim(parents[:, None, :, None], 2)
        self._past_mask[..., new].diagonal(0, 2, 3).zero_()
        return new

    def _attend(
        self, attention: Any, inputs: Tensor, memory: list[Tensor], mask: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        queries = self._split(attention.q_proj(inputs).mul_(attention.scaling).to(self._type))
        scores = queries @ memory[0].mT
        weights = (scores if mask is None else scores.add_(mask)).softmax(-1)
        return attention.out_proj((weights @ memory[1]).transpose(1, 2).flatten(2).to(inputs.dtype)), weights

    def _split(self, states: Tensor) -> Tensor:
        """(windows, places, width) to (windows, heads, places, size)."""
        return states.unflatten(2, (self._heads, -1)).transpose(1, 2)
