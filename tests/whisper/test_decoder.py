import torch
from transformers import WhisperForConditionalGeneration

from stemnet.whisper import decoder


@torch.inference_mode()
def test_beams_that_swap_and_windows_that_end_get_the_logits_of_the_librarys_own_decoder(tiny, monkeypatch):
    monkeypatch.setattr(decoder, "attention_type", lambda _: torch.float32)
    model = WhisperForConditionalGeneration.from_pretrained(tiny, attn_implementation="eager")
    torch.manual_seed(0)
    audio, paths = torch.randn(3, 40, model.config.d_model), torch.zeros((3, 4, 0), dtype=torch.int64)
    decoding = decoder.Decoding(model, audio, 4, [(1, 2), (3, 0)])
    for step in range(2 * decoder.STEPS_AT_ONCE + 1):
        if step == 5:
            decoding.keep([0, 2])
            audio, paths = audio[[0, 2]], paths[[0, 2]]
        tokens, parents = torch.randint(50_000, (len(audio), 4)), torch.randint(4, (len(audio), 4))
        paths = torch.cat([paths.take_along_dim(parents[..., None], 1), tokens[..., None]], 2)
        states, attention = decoding.advance(tokens, parents)
    theirs = model(
        encoder_outputs=(audio.repeat_interleave(4, 0),), decoder_input_ids=paths.flatten(0, 1), output_attentions=True
    )
    assert torch.allclose(decoding.logits(states).flatten(0, 1), theirs.logits[:, -1], atol=1e-3)
    listened = (theirs.cross_attentions[1][:, 2, -1] + theirs.cross_attentions[3][:, 0, -1]) / 2
    assert torch.allclose(attention.flatten(0, 1), listened, atol=1e-4)
