import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import pytest
from safetensors.numpy import load_file, save_file

from stemnet import Recognizer, StemnetError
from stemnet.pretrained import hub
from stemnet.recipe.checks import check_paths
from stemnet.recipe.settings import load_settings
from stemnet.whisper.tokens import Tokens

TINY = "openai/whisper-tiny"


def find(name):
    return hub.find_model(str(name), ["whisper"], "is another kind")


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """Links to Whisper's files, in the current folder."""
    monkeypatch.chdir(tmp_path)
    Path("copy").mkdir()
    for file in hub.model_files(find(TINY)):
        Path("copy", file.name).symlink_to(file)
    return Path("copy")


def test_without_internet_the_message_says_what_to_fetch_and_its_advice_works(copy, tmp_path):
    code = f"from stemnet.pretrained.hub import find_model; print(find_model({TINY!r}, ['whisper'], ''))"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    failed = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True)
    assert f"https://huggingface.co/{TINY} on another machine, and put them in {tmp_path / TINY}" in failed.stderr
    shutil.copytree(copy, TINY, symlinks=True)
    assert subprocess.check_output([sys.executable, "-c", code], env=offline, text=True).strip() == TINY


def test_a_model_is_fetched_once_and_its_size_is_told(copy, monkeypatch, capsys):
    calls = []

    def snapshot(*, allow_patterns, local_files_only=False, dry_run=False, **_):
        assert all(pattern.endswith((".json", ".txt", ".safetensors")) for pattern in allow_patterns)
        if local_files_only and not calls:
            raise huggingface_hub.errors.LocalEntryNotFoundError("")
        calls.extend([] if local_files_only else [dry_run])
        return [type("File", (), {"file_size": 151_000_000, "will_download": True})] if dry_run else str(copy)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot)
    assert find(TINY) == find(TINY) == copy and calls == [True, False]
    assert capsys.readouterr().err.count(f"downloading {TINY}, 151 MB") == 1


def test_a_mistyped_path_does_not_go_to_the_hub(copy):
    Path("work").mkdir()
    assert hub.is_hub_name(TINY) and not any(map(hub.is_hub_name, ["work/dmeo", "./a/b", "a/b/c", "/a/b", "model"]))
    with pytest.raises(StemnetError, match="work/dmeo does not exist"):
        Recognizer.load("work/dmeo")


def test_a_pickle_is_never_loaded(copy):
    (copy / hub.WEIGHTS).rename(copy / "pytorch_model.bin")
    with pytest.raises(StemnetError, match=r"no model\.safetensors"):
        Recognizer.load(copy)


def rewrite(path, **changes):
    content = json.loads(path.read_bytes()) | changes
    path.unlink()
    path.write_text(json.dumps(content))


def test_a_models_own_code_is_never_run(copy):
    (copy / "own.py").write_text("open('ran', 'w')")
    classes = "AutoConfig", "AutoModel", "AutoModelForSpeechSeq2Seq", "AutoFeatureExtractor"
    for name in hub.CONFIG, hub.EXTRACTOR:
        rewrite(
            copy / name,
            auto_map=dict.fromkeys(classes, "own.Own"),
            _attn_implementation_internal="someone/kernel",
            attn_implementation="someone/kernel",
        )
    assert Recognizer.load(copy).model.acoustic_kind == "whisper" and not Path("ran").exists()


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("tokenizer.json", "damaged"),
        (hub.WEIGHTS, "damaged"),
        (hub.CONFIG, "damaged"),
        (hub.EXTRACTOR, "damaged"),
    ],
)
def test_a_cut_off_file_is_a_clear_error(copy, name, problem):
    start = (copy / name).read_bytes()[:200]
    (copy / name).unlink()
    (copy / name).write_bytes(start)
    with pytest.raises(StemnetError, match=problem):
        Recognizer.load(copy)


def test_a_configuration_cannot_lead_to_other_files(copy):
    (copy / hub.INDEX).write_text(json.dumps({"weight_map": {"proj_out.weight": "own.bin"}}))
    with pytest.raises(StemnetError, match=r"asks for own\.bin"):
        Recognizer.load(copy)
    rewrite(copy / hub.CONFIG, quantization_config={"quant_method": "mxfp4"})
    with pytest.raises(StemnetError, match="asks for quantization_config"):
        Recognizer.load(copy)


def test_the_layout_of_older_fine_tuned_models_serves(copy):
    expected = Tokens(copy)
    for name in "tokenizer.json", "generation_config.json":
        (copy / name).unlink()
    assert (Tokens(copy).prompt("tr"), Tokens(copy).of_word("ışık")) == (
        expected.prompt("tr"),
        expected.of_word("ışık"),
    )
    assert Recognizer.load(copy).model.acoustic_kind == "whisper"


def test_absent_weights_are_not_left_random(copy):
    weights = {name: own for name, own in load_file(copy / hub.WEIGHTS).items() if "layers.3.fc1" not in name}
    (copy / hub.WEIGHTS).unlink()
    save_file(weights, copy / hub.WEIGHTS)
    with pytest.raises(StemnetError, match="lacks the weights"):
        Recognizer.load(copy)


def test_another_kind_of_model_or_a_missing_extra_stops_a_run_before_it_starts(copy, monkeypatch):
    rewrite(copy / hub.CONFIG, model_type="bert")
    with pytest.raises(StemnetError, match="not an encoder"):
        check_paths(load_settings(None, ["neural.enabled=true", "neural.encoder=copy"]))
    monkeypatch.setattr(hub, "find_spec", lambda _: None)
    with pytest.raises(StemnetError, match=r"\[pretrained\]"):
        check_paths(load_settings(None, ["neural.enabled=true", f"neural.encoder={TINY}"]))
