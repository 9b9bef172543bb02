import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile


@pytest.fixture
def folder(clips, tmp_path):
    root = tmp_path / "ses kayıtları"
    (root / "alt").mkdir(parents=True)
    soundfile.write(root / "Ali'nin kaydı.wav", clips[0].samples, 16000)
    soundfile.write(root / "alt/b.flac", clips[1].samples, 16000)
    return root


def test_a_bad_file_does_not_stop_the_others(stemnet, model, folder, recognizer):
    (folder / "Aa.wav").write_bytes((folder / "Ali'nin kaydı.wav").read_bytes()[:5000])
    (folder / "notes.txt").touch()
    soundfile.write(folder / "silent.wav", np.zeros(800), 16000)
    status, out, err = stemnet("transcribe", model, folder, folder / "missing.mp3")
    assert out.splitlines() == [
        "Ali'nin_kaydı " + recognizer.transcribe(folder / "Ali'nin kaydı.wav").text,
        "silent",
        "alt_b " + recognizer.transcribe(folder / "alt/b.flac").text,
    ]
    assert status == "error: 2 of 5 recordings failed: Aa missing"
    assert "Aa.wav: the file is truncated" in err and "silent: no speech" in err and "1 .txt" in err


def test_output_files_mirror_the_folder_and_replace_nothing_unasked(stemnet, model, folder, tmp_path):
    shutil.copy(folder / "alt/b.flac", folder / "alt/b.wav")
    assert "--output FOLDER" in stemnet("transcribe", model, folder, "--format", "srt")[0]
    arguments = "transcribe", model, folder, "--format", "srt", "--output", tmp_path / "out"
    assert stemnet(*arguments)[:2] == (0, "")
    names = sorted(str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*.*"))
    assert names == ["Ali'nin kaydı.srt", "alt/b.flac.srt", "alt/b.wav.srt"]
    assert "--overwrite" in stemnet(*arguments)[0]


def test_words_take_their_written_forms_unless_spoken_ones_are_asked_for(stemnet, model, folder, tmp_path):
    own, audio = shutil.copytree(model, tmp_path / "model"), folder / "alt/b.flac"
    first, *_ = stemnet("transcribe", own, audio, "--spoken")[1].split()
    (own / "written_forms.tsv").write_text(f"{first}\tYAZI'lı\n", encoding="utf-8")
    assert stemnet("transcribe", own, audio, "--output", tmp_path / "b.json")[0] == 0
    assert json.loads((tmp_path / "b.json").read_bytes())["segments"][0]["words"][0]["text"] == "YAZI'lı"


def test_standard_input_with_a_relative_model_whose_name_looks_like_an_option(model, folder, recognizer):
    command = [sys.executable, "-m", "stemnet", "transcribe", "--", model.name]
    done = subprocess.run(command, input=(folder / "alt/b.flac").read_bytes(), cwd=model.parent, capture_output=True)
    assert done.stdout.decode().split() == recognizer.transcribe(folder / "alt/b.flac").text.split(), done.stderr
