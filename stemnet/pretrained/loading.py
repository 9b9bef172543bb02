"""Reading and writing the models of the transformers library, as data alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers.utils import logging

from stemnet.pretrained.hub import INDEX, read_config
from stemnet.utils.errors import StemnetError


def load_pretrained(kind: Any, folder: Path, *, attention: str, **options: Any) -> Any:
    """`kind` is a class of transformers. With that and `attention` given, `folder` cannot choose the code that runs."""
    # These make the library fetch kernels, or read another kind of file.
    refused = sorted(read_config(folder).keys() & {"quantization_config", "transformers_weights"})
    shards = read_config(folder, INDEX).get("weight_map", {}).values() if (folder / INDEX).exists() else ()
    if refused := refused + [name for name in shards if not str(name).endswith(".safetensors")]:
        raise StemnetError(f"{folder} asks for {refused[0]}, and only plain safetensors are read: take the original")
    with _quietly(folder):
        model, found = kind.from_pretrained(
            folder,
            use_safetensors=True,
            local_files_only=True,
            attn_implementation=attention,
            dtype=torch.float32,
            output_loading_info=True,
            **options,
        )
    # They would be left at random values.
    if missing := sorted(found["missing_keys"]):
        raise StemnetError(f"{folder} lacks the weights {missing[0]}, of {len(missing)} in all: give the whole model")
    return model


def load_processor(kind: Any, folder: Path) -> Any:
    """A feature extractor or a tokenizer."""
    with _quietly(folder):
        return kind.from_pretrained(folder, local_files_only=True)


@contextmanager
def _quietly(folder: Path) -> Iterator[None]:
    """Without the library's bar, and its table of the weights that are left out on purpose."""
    verbosity, has_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, SafetensorError, RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise StemnetError(f"{folder} is incomplete or damaged ({cause}): copy or download it again") from None
    finally:
        logging.set_verbosity(verbosity)
        if has_bar:
            logging.enable_progress_bar()
