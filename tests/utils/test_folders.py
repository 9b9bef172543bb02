import errno
import os

from stemnet.utils.folders import visible_files


def test_a_folder_that_cannot_be_read_is_named(tmp_path, monkeypatch, capsys):
    for name in "locked", "open":
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.wav").touch()

    # File modes do not stop root, who may run the tests.
    def scan(folder, real=os.scandir):
        if folder == str(tmp_path / "locked"):
            raise PermissionError(errno.EACCES, "Permission denied", folder)
        return real(folder)

    monkeypatch.setattr(os, "scandir", scan)
    assert visible_files(tmp_path) == [tmp_path / "open/a.wav"]
    assert f"left out the folder {tmp_path / 'locked'}" in capsys.readouterr().err
