"""The model folder: where its parts lie, and how it is opened."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from stemnet.acoustic.model import KINDS
from stemnet.pretrained import hub
from stemnet.recognizer.manifest import MANIFEST, Manifest, Part, read_manifest
from stemnet.recognizer.settings import ModelSettings, WhisperSettings
from stemnet.utils.errors import StemnetError

ACOUSTIC, GRAPH, LANG, DICTIONARY, UNITS = "acoustic", "graph", "lang", "dict", "units"
CARD, WRITTEN_FORMS = "README.md", "written_forms.tsv"
# The kind of graph that words can be spliced into.
HCLG_WITH_JUNCTIONS = "hclg_with_junctions"
# Whisper stands in the place of an acoustic model. It needs no graph, and may have these two.
WHISPER, ARRAYS = "whisper", "arrays"
NGRAMS, NAMES = f"{LANG}/ngrams.safetensors", "names.tsv"


class Slot(NamedTuple):
    """Where a part lies, and the kinds of it that this stemnet reads. The first is the plain one."""

    place: str
    kinds: Collection[str]
    editable: bool = False


PARTS = {
    "acoustic": Slot(ACOUSTIC, (*KINDS, WHISPER)),
    "graph": Slot(GRAPH, ("hclg", HCLG_WITH_JUNCTIONS)),
    "language_model": Slot(LANG, ("ngram", ARRAYS)),
    "lexicon": Slot(DICTIONARY, ("phones",)),
    "units": Slot(UNITS, ("unit_model",)),
    "written_forms": Slot(WRITTEN_FORMS, ("table",), editable=True),
    "names": Slot(NAMES, ("table",), editable=True),
    "card": Slot(CARD, ("markdown",), editable=True),
}


@dataclass(frozen=True)
class ModelFolder:
    path: Path  # absolute, so that Kaldi cannot take it for an option or a command
    acoustic: Path
    settings: ModelSettings | WhisperSettings
    manifest: Manifest

    @classmethod
    def open(cls, name: str | os.PathLike, language: str | None = None) -> Self:
        """A run's work folder stands for the model inside it, and a Whisper model for a folder with that alone."""
        path = Path(name)
        if not (path / MANIFEST).exists() and (path / "model" / MANIFEST).exists():
            path = path / "model"
        is_bare = not (path / MANIFEST).exists() and (hub.is_hub_name(os.fspath(name)) or (path / hub.CONFIG).exists())
        model = cls._of_whisper(os.fspath(name)) if is_bare else cls._of_manifest(path)
        if language and not isinstance(model.settings, WhisperSettings):
            raise StemnetError(f"{name} knows only the language that it was trained on: --language is for Whisper")
        return replace(model, settings=model.settings.model_copy(update={"language": language})) if language else model

    @classmethod
    def _of_whisper(cls, name: str) -> Self:
        path = hub.find_model(name, [WHISPER], "is not a Whisper model: train on its encoder with neural.encoder")
        card = {"system": {"model": name if hub.is_hub_name(name) else path.resolve().name}}
        manifest = Manifest(settings={}, card=card, parts={"acoustic": Part(kind=WHISPER, files={})})
        return cls(path.absolute(), path.absolute(), WhisperSettings.from_stored({}, (), name), manifest)

    @classmethod
    def _of_manifest(cls, path: Path) -> Self:
        """Check the size of every file, and the content of those that transcribing reads."""
        if not path.exists():
            raise StemnetError(
                f"{path} does not exist: give the model/ of a run that has reached stage 10, or a Whisper model "
                "such as openai/whisper-small"
            )
        if not (path / MANIFEST).is_file():
            raise StemnetError(
                f"{path} is not a model folder, having no {MANIFEST}: give the model/ that a run ends with"
            )
        refuse_pipe_symbol(path)
        manifest = read_manifest(path)
        if manifest.settings is None:
            raise StemnetError(f"{path} was left half written: repeat the command that makes it")
        for name, file in manifest.files.items():
            if not file.fits(path / name):
                raise _damaged(path / name)
        is_whisper = "acoustic" in manifest.parts and manifest.parts["acoustic"].kind == WHISPER
        kind = WhisperSettings if is_whisper else ModelSettings
        settings = kind.from_stored(manifest.settings, manifest.setting_names, str(path / MANIFEST))
        model = cls(path.absolute(), path.absolute() / ACOUSTIC, settings, manifest)
        if isinstance(settings, WhisperSettings):
            hub.require_extra()
            model.check("acoustic", *sorted(manifest.parts.keys() & {"language_model", "names"}))
        else:
            model.check("acoustic", "graph", "written_forms", *(["language_model"] if settings.rescore else []))
        return model

    @property
    def card(self) -> dict[str, Any]:
        return self.manifest.card

    @property
    def acoustic_kind(self) -> str:
        return self.manifest.parts["acoustic"].kind

    def check(self, *parts: str) -> None:
        """Refuse a part that is absent or of an unknown kind, and name the first of its files that is damaged."""
        for name in parts:
            if not (part := self.manifest.parts.get(name)):
                raise StemnetError(f"{self.path / MANIFEST} lists no part {name}: copy it again")
            if name not in PARTS or part.kind not in PARTS[name].kinds:
                raise StemnetError(
                    f"{self.path} has a part {name} of the kind {part.kind}, which is new to this stemnet: upgrade it"
                )
            for file_name, file in part.files.items():
                if not file.is_sound(self.path / file_name):
                    raise _damaged(self.path / file_name)

    def files(self, part: str) -> list[Path]:
        """Found by walking the folder, so that no name in a manifest can lead out of it."""
        listed = self.manifest.parts[part].files
        return [file for file in files_in(self.path) if file.relative_to(self.path).as_posix() in listed]


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def refuse_pipe_symbol(path: Path) -> None:
    if "|" in str(path.absolute()):
        raise StemnetError(f"Kaldi opens no file whose path holds a |, as {path.absolute()} does: use another folder")


def _damaged(file: Path) -> StemnetError:
    return StemnetError(f"{file} is missing, cut short or changed: copy the whole model folder again")
