import json
import re
import shutil
from pathlib import Path

import pytest

from stemnet import Recognizer
from stemnet.recognizer.folder import ModelFolder, files_in, publish, staging
from stemnet.recognizer.outputs import Outputs
from stemnet.text.written import read_table
from stemnet.utils.errors import StemnetError


@pytest.fixture
def copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "model")


def edit_header(folder, change):
    header = json.loads((folder / "model.json").read_bytes())
    change(header)
    (folder / "model.json").write_text(json.dumps(header))


def test_the_best_system_on_dev_is_exported_with_its_weights_and_written_forms(model, tiny_work):
    best = min(
        (row for row in json.loads((tiny_work / "results.json").read_bytes()) if row["set"] == "dev"),
        key=lambda row: row["wer"],
    )
    folder = ModelFolder.open(model)
    assert (folder.settings.lm_weight, folder.settings.penalty) == (best["lm_weight"], best["penalty"])
    card = (model / "README.md").read_text(encoding="utf-8")
    assert f"unit: {best['unit']}" in card and f"wer: {round(best['wer'], 2)}" in card
    assert read_table(model / "written_forms.tsv")["istanbulda"] == "İstanbul'da"


def test_no_link_pickle_or_absolute_path_is_exported(tiny_work):
    for file in files_in(tiny_work / "model"):
        content = file.read_bytes()
        assert not file.is_symlink() and not re.match(rb"\x80[\x02-\x05]", content)
        assert str(tiny_work.parent).encode() not in content and str(Path(__file__).parents[2]).encode() not in content
    assert '"/' not in (tiny_work / "model/model.json").read_text(encoding="utf-8")


def test_a_copy_gives_the_same_text_when_the_work_folder_is_gone(tiny_work, model, clips):
    with Recognizer.load(tiny_work) as original:
        expected = original.transcribe(clips[2].samples)
    hidden = tiny_work.rename(tiny_work.with_name("hidden"))
    try:
        with Recognizer.load(model) as moved:
            assert expected.words and moved.transcribe(clips[2].samples) == expected
    finally:
        hidden.rename(tiny_work)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.json").unlink(), "not a model folder"),
        (lambda folder: (folder / "model.json").write_text("[1"), "damaged"),
        (lambda folder: (folder / "graph/HCLG.fst").write_bytes(b"x"), "HCLG.fst is missing, cut short"),
        (lambda folder: edit_header(folder, lambda header: header.update(format=2)), "newer stemnet"),
        (lambda folder: edit_header(folder, lambda header: header.pop("settings")), "half written"),
        (
            lambda folder: edit_header(folder, lambda header: header["settings"]["decode"].update(lattice_beam="wide")),
            "settings.decode.lattice_beam",
        ),
    ],
)
def test_a_damaged_folder_is_refused_with_the_cause(copy, damage, message):
    damage(copy)
    with pytest.raises(StemnetError, match=message):
        Recognizer.load(copy)


def test_a_path_that_kaldi_cannot_open_is_refused(copy):
    with pytest.raises(StemnetError, match="use another folder"):
        Recognizer.load(copy.rename(copy.with_name("a|b")))


def test_replacing_a_model_deletes_only_its_own_files(copy, tmp_path):
    settings = ModelFolder.open(copy).settings
    for own in copy / "graph/notes.txt", tmp_path / "outside.txt":
        own.write_text("mine")
    edit_header(copy, lambda header: header["files"].update({"../outside.txt": 4}))
    with staging(copy) as staged:
        (staged / "new.txt").write_text("new")
        publish(staged, copy, settings, {})
    assert sorted(path.name for path in copy.rglob("*")) == ["graph", "model.json", "new.txt", "notes.txt"]
    assert (tmp_path / "outside.txt").exists() and ModelFolder.open(copy)


def test_replacing_a_model_keeps_what_the_user_edited(model, tmp_path):
    folder, settings = tmp_path / "model", ModelFolder.open(model).settings

    def export():
        with staging(folder) as staged:
            (staged / "written_forms.tsv").write_text("abd\tABD\n")
            publish(staged, folder, settings, {})

    export()
    for form in "A.B.D.", "Abd":
        (folder / "written_forms.tsv").write_text(f"abd\t{form}\n")
        export()
    edit_header(folder, lambda header: header["settings"].update(penalty=7))
    export()
    export()
    kept = {path.name: path.read_text() for path in folder.glob("edited*")}
    assert json.loads(kept.pop("edited1.model.json"))["settings"]["penalty"] == 7
    assert kept == {"edited1.written_forms.tsv": "abd\tA.B.D.\n", "edited2.written_forms.tsv": "abd\tAbd\n"}


def test_a_missing_model_and_an_unknown_output_format_are_named(tmp_path):
    with pytest.raises(StemnetError, match="does not exist"):
        ModelFolder.open(tmp_path / "model")
    with pytest.raises(StemnetError, match=r"cannot write \.doc"):
        Outputs([Path("a.wav")], None, tmp_path / "a.doc", several=False, overwrite=False)


def test_a_failure_while_preparing_leaves_the_older_model(copy):
    before = files_in(copy)
    with pytest.raises(KeyboardInterrupt), staging(copy) as staged:
        (staged / "new.txt").touch()
        raise KeyboardInterrupt
    assert files_in(copy) == before and ModelFolder.open(copy)


def test_a_folder_of_other_files_is_not_written_to(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(StemnetError, match="not a model folder"), staging(tmp_path):
        pass
