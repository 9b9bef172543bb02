import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from stemnet import StemnetError
from stemnet.pretrained import hardware
from stemnet.pretrained.encoder import Encoder, levelled
from stemnet.pretrained.families import EDGE_FRAMES, FAMILIES, FRAME, choose_layers, find_encoder

SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
NOISE = np.random.default_rng(0).normal(0, 3000, 35 * 16000).astype(np.float32)


@pytest.fixture(scope="module", params=FAMILIES)
def folder(request, tmp_path_factory):
    """Whisper tiny, or a small model of the other kinds with random weights and a head that is not wanted."""
    if request.param == "whisper":
        return find_encoder("openai/whisper-tiny")
    torch.manual_seed(0)
    if request.param == "wav2vec2":
        parts = (
            transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(**SIZES, conv_dim=[16] * 7)),
            transformers.Wav2Vec2FeatureExtractor(),
        )
    else:
        parts = (
            transformers.Wav2Vec2BertModel(transformers.Wav2Vec2BertConfig(**SIZES)),
            transformers.SeamlessM4TFeatureExtractor(),
        )
    folder = tmp_path_factory.mktemp("encoder")
    for part in parts:
        part.save_pretrained(folder)
    return folder


def similarity(first, second):
    return torch.cosine_similarity(first, second, -1).mean()


def test_the_saved_int8_encoder_gives_the_frames_of_the_librarys_own_model(folder, tmp_path):
    Encoder(folder, 2).save(tmp_path)
    (ours,) = Encoder(tmp_path).frozen("cpu").encode([NOISE[: 50 * FRAME]])
    model, extractor = (
        transformers.AutoModel.from_pretrained(folder),
        transformers.AutoFeatureExtractor.from_pretrained(folder),
    )
    is_whisper = model.config.model_type == "whisper"
    samples = np.pad(levelled(NOISE[: 50 * FRAME]), 0 if is_whisper else (FRAME // 4, FRAME // 2))
    with torch.no_grad():
        inputs = extractor(samples, sampling_rate=16000, return_tensors="pt")[model.main_input_name]
        states = (model.encoder if is_whisper else model)(inputs, output_hidden_states=True).hidden_states[2]
        states = (model.encoder.layer_norm(states) if is_whisper else states)[0, :100]
    theirs = torch.layer_norm(states, states.shape[1:]).unflatten(0, (50, 2)).mean(1)
    assert similarity(ours, theirs) > 0.99
    assert str(folder) not in (tmp_path / "config.json").read_text()


def test_upper_layers_at_half_the_rate_give_like_frames_and_are_saved_so(tmp_path):
    tiny = find_encoder("openai/whisper-tiny")
    Encoder(tiny, 4, 2).save(tmp_path)
    full, halved, saved = (
        own.encode([NOISE[: 51 * FRAME]])[0] for own in (Encoder(tiny), Encoder(tiny, 4, 2), Encoder(tmp_path))
    )
    assert torch.allclose(halved, saved, atol=1e-3) and 0.8 < similarity(full, halved) < 0.999


def test_chunks_of_any_length_and_gain_get_their_frames(folder):
    encoder, lengths = Encoder(folder, 1).frozen("cpu"), [0, 1, FRAME, FRAME + 1, len(NOISE)]
    loud, faint = (encoder.encode([gain * NOISE[:length] for length in lengths]) for gain in (1, 1e-3))
    assert list(map(len, loud)) == [1, 1, 1, 2, 875] and similarity(loud[-1], faint[-1]) > 0.999
    assert encoder.encode([np.zeros(100, np.float32)])[0].isfinite().all()


def test_fine_tuning_reaches_every_layer(folder):
    encoder = Encoder(folder, 2).thawed()
    encoder(torch.from_numpy(levelled(NOISE[: 10 * FRAME]))[None])[..., 0].sum().backward()
    trained = {name: own.grad for name, own in encoder.named_parameters() if own.requires_grad}
    assert any(".layers.0." in name for name in trained) and all(own is not None for own in trained.values())


def test_a_layer_that_is_not_there_is_refused(folder):
    assert choose_layers(folder, None, None) == ((4, 2) if "whisper" in str(folder) else (2, None))
    with pytest.raises(StemnetError, match="has only"):
        choose_layers(folder, 5, None)


@settings(derandomize=True)
@given(st.sampled_from(list(FAMILIES.values())), st.integers(1, 20_000))
def test_windows_cover_each_frame_once_and_away_from_their_edges(family, frames):
    covered = []
    for heard, kept in family.windows(frames):
        own = range(frames)[heard]
        covered += own[kept]
        assert len(own) <= family.window_frames
        assert (heard.start == 0 or kept.start == EDGE_FRAMES) and (
            heard.stop == frames or len(own) - kept.stop == EDGE_FRAMES
        )
    assert covered == list(range(frames))


@pytest.mark.skipif(not hardware.processor_has("avx2"), reason="int8 is for x86")
def test_int8_is_close_and_no_row_affects_another():
    torch.manual_seed(0)
    layer, rows = (
        torch.nn.Linear(96, 40).requires_grad_(False),
        torch.randn(4, 96) * torch.tensor([[1], [1e4], [1e-3], [0]]),
    )
    quick = hardware.Int8Linear(layer)
    assert ((quick(rows) - layer(rows)).abs().amax(1) <= 0.02 * rows.abs().amax(1) + 1e-6).all()
    assert torch.equal(quick(rows)[:1], quick(rows[:1]))
