"""Finding a pretrained model: in a folder, or on the Hugging Face hub, from which it is fetched once."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note

CONFIG, EXTRACTOR, WEIGHTS = "config.json", "preprocessor_config.json", "model.safetensors"
INDEX = "model.safetensors.index.json"
ENCODER_FILES = CONFIG, EXTRACTOR, WEIGHTS
# Data alone: no pickles, and no code.
SETTINGS_FILES = (
    *(CONFIG, EXTRACTOR, "generation_config.json", "processor_config.json"),
    *("tokenizer.json", "tokenizer_config.json", "vocab.json", "merges.txt", "added_tokens.json"),
)
WEIGHT_FILES = WEIGHTS, "model-*-of-*.safetensors", INDEX
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def is_hub_name(name: str) -> bool:
    """A folder of that name comes first. So does its parent, which keeps a mistyped path from going to the hub."""
    return bool(_HUB_NAME.fullmatch(name)) and not Path(name).exists() and not _is_own_folder(Path(name).parent)


def find_model(name: str, kinds: Collection[str], otherwise: str) -> Path:
    """The folder with the model's files. `otherwise` is said of a model that is of none of these `kinds`."""
    require_extra()
    folder = _from_hub(name) if is_hub_name(name) else Path(name)
    if not folder.is_dir():
        raise StemnetError(f"{name} is no folder: give one, or a name on the hub such as openai/whisper-small")
    if not (folder / CONFIG).is_file():
        raise StemnetError(f"{name} has no {CONFIG}: give a model in the layout of the transformers library")
    if read_config(folder).get("model_type") not in kinds:
        raise StemnetError(f"{name} {otherwise}")
    if not _has_weights(folder):
        raise StemnetError(
            f"{name} has no model.safetensors. Other formats can run code, or are another program's: take the "
            "original model, or if you trust this one, load it with transformers and call save_pretrained"
        )
    return folder


def model_files(folder: Path) -> list[Path]:
    return sorted(path for pattern in (*SETTINGS_FILES, *WEIGHT_FILES) for path in folder.glob(pattern))


def read_config(folder: Path, name: str = CONFIG) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / name).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise StemnetError(f"{folder / name} is missing or damaged ({error}): copy or download it again") from None


def require_extra() -> None:
    if not find_spec("transformers"):
        raise StemnetError(
            "pretrained models need the extra `pretrained`: in stemnet's folder, pip install '.[pretrained]'"
        )


def _is_own_folder(owner: Path) -> bool:
    """One that mirrors an owner on the hub, as openai/ with a whisper-tiny in it does, is not."""
    return owner.is_dir() and not any(owner.glob(f"*/{CONFIG}"))


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in WEIGHT_FILES[:2])


def _from_hub(name: str) -> Path:
    from httpx2 import HTTPError
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.errors import HFValidationError

    wanted: dict[str, Any] = {"repo_id": name, "allow_patterns": [*SETTINGS_FILES, *WEIGHT_FILES]}
    try:
        # A model that is here is used as it is: no request goes out, and results do not change with the hub.
        with suppress(FileNotFoundError):
            if _has_weights(folder := Path(snapshot_download(**wanted, local_files_only=True))):
                return folder
        size = sum(file.file_size or 0 for file in snapshot_download(**wanted, dry_run=True) if file.will_download)
        note(f"downloading {name}, {size / 1e6:,.0f} MB, to {constants.HF_HUB_CACHE}")
        return Path(snapshot_download(**wanted))
    except (OSError, HTTPError, HFValidationError) as error:
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise StemnetError(
            f"{name} is no folder here, and cannot be downloaded ({cause}). Check the name. Without internet, fetch "
            f"model.safetensors and the .json files of https://huggingface.co/{name} on another machine, and put "
            f"them in {Path(name).absolute()}"
        ) from None
