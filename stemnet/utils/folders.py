"""The files of a folder that a user names."""

import os
from pathlib import Path

from stemnet.utils.progress import note

WORK_FOLDER_FILES = {"path.sh", "settings.yaml"}


def visible_files(root: Path) -> list[Path]:
    """Every file below `root`, through links too, but not hidden ones or those of a run's work folder."""
    files, seen = [], set()
    for name, folders, names in os.walk(root, onerror=_note_unread, followlinks=True):
        folder = Path(name)
        if folder.resolve() in seen or (folder != root and WORK_FOLDER_FILES.issubset(names)):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(own for own in folders if not own.startswith((".", "__MACOSX")))
        files += [folder / own for own in sorted(names) if not own.startswith(".")]
    return files


def _note_unread(error: OSError) -> None:
    note(f"left out the folder {error.filename}, which cannot be read: {error.strerror}")
