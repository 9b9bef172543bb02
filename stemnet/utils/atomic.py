"""Files that appear whole or not at all."""

import errno
import json
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stemnet.utils.errors import StemnetError

PARTIAL_PREFIX = ".partial-"
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a name to write to, with the same extension; it becomes `path` when the block succeeds."""
    if path.exists() and not path.is_file() and not path.is_dir():
        # A rename would replace a device or pipe such as /dev/stdout.
        yield path
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # Two hosts may write one file at once, under the same process id.
    partial = path.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(4)}-{path.name}")
    try:
        with explaining_full_disk(path.parent):
            yield partial
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def explaining_full_disk(folder: Path) -> Iterator[None]:
    """Kaldi and most libraries fail in their own words on a full disk, so any failure prompts a look at it."""
    try:
        yield
    except Exception as error:
        if isinstance(error, NoRoom):
            raise
        if getattr(error, "errno", None) in NO_ROOM or _is_full(folder):
            problem = f"there is no room to write in {folder.absolute()}: the disk is full, or your quota is spent"
            raise NoRoom(f"{problem}. Make room, and run the same command again") from error
        raise


class NoRoom(StemnetError):
    """A file could not be written for lack of space."""


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def write_json(path: Path, value: object) -> None:
    write_lines(path, [json.dumps(value, ensure_ascii=False, indent=1)])


def _is_full(folder: Path) -> bool:
    # A file system that keeps no account has a total of 0.
    return folder.is_dir() and (usage := shutil.disk_usage(folder)).free == 0 and usage.total > 0
