"""The model folder: what it holds, and how it is read and replaced.

No name that a folder states is ever opened by Kaldi, and none is deleted unless it was found inside the folder.
"""

import json
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError

from stemnet.audio.settings import ChunkingSettings, FeatureSettings
from stemnet.decode.settings import DecodeSettings
from stemnet.graph.settings import GraphSettings
from stemnet.text.settings import TextSettings
from stemnet.utils.atomic import PARTIAL_PREFIX, write_json
from stemnet.utils.config import Section
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note

FORMAT = 1
HEADER, CARD, WRITTEN_FORMS = "model.json", "README.md", "written_forms.tsv"
EDITABLE = CARD, WRITTEN_FORMS
ACOUSTIC, GRAPH, LANG, DICTIONARY, UNITS = "acoustic", "graph", "lang", "dict", "units"
STAGING = f"{PARTIAL_PREFIX}model"


class ModelSettings(Section):
    """What transcribing and adapting need to know."""

    lm_weight: PositiveFloat
    penalty: float
    rescore: bool  # the graph holds a pruned language model
    by_rule: bool  # a new word is pronounced as Turkish spells it
    graph_ngrams: PositiveInt | None
    prune_threshold: NonNegativeFloat | None
    text: TextSettings
    features: FeatureSettings
    chunking: ChunkingSettings
    decode: DecodeSettings
    graph: GraphSettings


@dataclass(frozen=True)
class ModelFolder:
    path: Path  # absolute, so that Kaldi cannot take it for an option or a command
    settings: ModelSettings
    card: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> Self:
        """Check that the folder is whole. A run's work folder stands for the model inside it."""
        if not (path / HEADER).exists() and (path / "model" / HEADER).exists():
            path = path / "model"
        if not path.exists():
            raise StemnetError(f"{path} does not exist: give the model/ of a run that has reached stage 10")
        if not (path / HEADER).is_file():
            raise StemnetError(
                f"{path} is not a model folder, having no {HEADER}: give the model/ that a run ends with"
            )
        refuse_pipe_symbol(path)
        header = _read_header(path)
        if "settings" not in header:
            raise StemnetError(f"{path} was left half written: repeat the command that makes it")
        for name, size in header["files"].items():
            file = path / name
            if size is not None and (not file.is_file() or file.stat().st_size != size):
                raise StemnetError(f"{file} is missing, cut short or changed: copy the whole model folder again")
        try:
            return cls(path.absolute(), ModelSettings.model_validate(header["settings"]), header["card"])
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, ["settings", *problem["loc"]]))
            raise StemnetError(f"{path / HEADER}: {key}: {problem['msg']}: correct it, or copy it again") from None


def refuse_pipe_symbol(path: Path) -> None:
    if "|" in str(path.absolute()):
        raise StemnetError(f"Kaldi opens no file whose path holds a |, as {path.absolute()} does: use another folder")


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yield an empty place inside `folder`, which must be new, empty or a model, to prepare files in."""
    if (folder / HEADER).exists():
        _read_header(folder)
    elif folder.exists() and (not folder.is_dir() or any(entry.name != STAGING for entry in folder.iterdir())):
        raise StemnetError(f"{folder} exists and is not a model folder: move it away, or name a new folder")
    is_new, place = not folder.exists(), folder.absolute() / STAGING
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir(parents=True)
    try:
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
    copy_files([graph / name for name in needed], graph, target / GRAPH)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def publish(staged: Path, folder: Path, settings: ModelSettings, card: Mapping[str, Any]) -> None:
    """Move the files of `staged` into `folder`. An older model's files go, and all others stay."""
    new = {str(file.relative_to(staged)): file for file in files_in(staged)}
    header = _read_header(folder) if (folder / HEADER).exists() else {"files": {}}
    old = header["files"]
    sizes = {name: None if name in EDITABLE else file.stat().st_size for name, file in new.items()}
    if taken := [name for name in new if name not in old and (folder / name).exists()]:
        raise StemnetError(f"{folder / taken[0]} was not made by stemnet, which would write there: move it away")
    _set_edits_aside(folder, header)
    # Until the last line the folder is refused, but every file in it is accounted for.
    write_json(folder / HEADER, {"format": FORMAT, "files": old | sizes})
    for file in files_in(folder):
        if (name := str(file.relative_to(folder))) in old and name not in new:
            file.unlink()
            with suppress(OSError):
                file.parent.rmdir()
    for name, file in new.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.replace(folder / name)
    header = {"format": FORMAT, "settings": settings.model_dump(), "card": card, "files": sizes}
    write_json(folder / HEADER, header | {"checksums": _checksums(folder, header)})


def _checksums(folder: Path, header: Mapping[str, Any]) -> dict[str, int]:
    """Of what users may edit."""
    contents = {name: (folder / name).read_bytes() for name in EDITABLE if (folder / name).is_file()}
    contents[HEADER] = json.dumps(header.get("settings"), sort_keys=True).encode()
    return {name: zlib.crc32(content) for name, content in contents.items()}


def _set_edits_aside(folder: Path, header: Mapping[str, Any]) -> None:
    for name, checksum in _checksums(folder, header).items():
        if "settings" in header and header.get("checksums", {}).get(name) != checksum:
            copy = next(path for number in count(1) if not (path := folder / f"edited{number}.{name}").exists())
            shutil.copyfile(folder / name, copy)
            note(f"{folder / name} is written anew; your edited one is now {copy.name}")


def _read_header(folder: Path) -> dict[str, Any]:
    try:
        header = json.loads((folder / HEADER).read_bytes())
        if header["format"] > FORMAT:
            raise StemnetError(f"{folder} was made by a newer stemnet: upgrade stemnet")
        return {**header, "files": dict(header["files"]), "card": dict(header.get("card", {}))}
    except (ValueError, KeyError, TypeError) as error:
        raise StemnetError(f"{folder / HEADER} is damaged or not stemnet's ({error}): copy it again") from None
