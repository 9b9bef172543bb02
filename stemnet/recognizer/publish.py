"""Writing a model folder. Its files are prepared apart and then moved in, and only an older model's own files go."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from stemnet.graph.junctions import JUNCTIONS
from stemnet.recognizer.card import write_card
from stemnet.recognizer.folder import DICTIONARY, GRAPH, LANG, PARTS, files_in
from stemnet.recognizer.manifest import MANIFEST, File, Manifest, Part, checksum, read_manifest, settings_checksum
from stemnet.utils.atomic import PARTIAL_PREFIX, explaining_full_disk, writing_in
from stemnet.utils.defaults import Tree, flatten
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note

STAGING = f"{PARTIAL_PREFIX}model"


class Additions(NamedTuple):
    """What `stemnet adapt` has staged."""

    kinds: Mapping[str, str]  # of the parts that come in several
    settings: Tree  # those that change
    text_words: int
    listed_words: int


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yield an empty place inside `folder`, which must be new, empty or a model, to prepare files in."""
    if (folder / MANIFEST).exists():
        read_manifest(folder)
    elif folder.exists() and (not folder.is_dir() or any(entry.name != STAGING for entry in folder.iterdir())):
        raise StemnetError(f"{folder} exists and is not a model folder: move it away, or name a new folder")
    is_new, place = not folder.exists(), folder.absolute() / STAGING
    shutil.rmtree(place, ignore_errors=True)
    with writing_in(folder):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        with explaining_full_disk(folder / f"{PARTIAL_PREFIX}probe"):
            place.mkdir()
            yield place
    finally:
        shutil.rmtree(place, ignore_errors=True)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def copy_files(files: Iterable[Path], root: Path, target: Path) -> None:
    for file in files:
        copy = target / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def copy_search_files(dictionary: Path, lang: Path, graph: Path, target: Path) -> None:
    """Of Kaldi's three folders, what decoding and adapting read."""
    copy_files([dictionary / "lexiconp.txt", dictionary / "nonsilence_phones.txt"], dictionary, target / DICTIONARY)
    copy_files([lang / "words.txt", *lang.glob("G.*")], lang, target / LANG)
    needed = "HCLG.fst", "words.txt", "phones.txt", "phones/silence.csl", "phones/word_boundary.int"
    copy_files([*(graph / name for name in needed), *graph.glob(JUNCTIONS)], graph, target / GRAPH)


def publish(staged: Path, folder: Path, kinds: Mapping[str, str], settings: Tree, card: Mapping[str, Any]) -> None:
    """Move the model in `staged` into `folder`. An older model's files go, and all others stay.

    `kinds` has the kind of each part that comes in several.
    """
    write_card(card, staged)
    new = Manifest(
        settings=settings,
        card=dict(card),
        parts=_list_parts(staged, kinds),
        setting_names=[name for name, _ in flatten(settings)],
        settings_crc32=settings_checksum(settings),
    )
    old = read_manifest(folder) if (folder / MANIFEST).exists() else Manifest()
    if taken := [name for name in new.files if name not in old.files and (folder / name).exists()]:
        raise StemnetError(f"{folder / taken[0]} was not made by stemnet, which would write there: move it away")
    _set_edits_aside(folder, old)
    # Until the last line the folder is refused, but every file in it is accounted for.
    Manifest(parts={"unfinished": Part(kind="unfinished", files=old.files | new.files)}).write(folder)
    obsolete = old.files.keys() - new.files.keys()
    for file in files_in(folder):
        if file.relative_to(folder).as_posix() in obsolete:
            file.unlink()
            with suppress(OSError):
                file.parent.rmdir()
    for name in new.files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staged / name).replace(folder / name)
    new.write(folder)


def _list_parts(staged: Path, kinds: Mapping[str, str]) -> dict[str, Part]:
    parts, files = {}, files_in(staged)
    for name, (place, (plain_kind, *_), editable) in PARTS.items():
        listed = {
            file.relative_to(staged).as_posix(): File(size=file.stat().st_size, crc32=checksum(file), editable=editable)
            for file in files
            if file.is_relative_to(staged / place)
        }
        if listed:
            parts[name] = Part(kind=kinds.get(name, plain_kind), files=listed)
    return parts


def _set_edits_aside(folder: Path, old: Manifest) -> None:
    if old.settings is None:
        return
    names = [slot.place for slot in PARTS.values() if slot.editable and slot.place in old.files]
    edited = [name for name in names if (folder / name).is_file() and checksum(folder / name) != old.files[name].crc32]
    if settings_checksum(old.settings) != old.settings_crc32:
        edited.append(MANIFEST)
    for name in edited:
        copy = next(path for number in count(1) if not (path := folder / f"edited{number}.{name}").exists())
        shutil.copyfile(folder / name, copy)
        note(f"{folder / name} is written anew; your edited one is now {copy.name}")
