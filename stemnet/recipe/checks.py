"""Valid settings that cannot be what the user meant, caught before they cost hours or a trained model."""

from pathlib import Path

import yaml

from stemnet.pretrained.families import choose_layers, find_encoder
from stemnet.pretrained.hub import is_hub_name, require_extra
from stemnet.recipe.settings import Settings
from stemnet.recipe.work_folder import STATE
from stemnet.stemmer.settings import ARCHITECTURES
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note


def check_paths(settings: Settings) -> None:
    if settings.corpus.name == "demo" and settings.corpus.path:
        raise StemnetError("the demo reads no corpus.path: add --config folder, or the example that fits your corpus")
    if (encoder := settings.neural.encoder) and not settings.neural.enabled:
        note("neural.encoder is not used, since neural.enabled is false")
    elif encoder and is_hub_name(encoder):
        require_extra()
    elif encoder:
        choose_layers(find_encoder(encoder), settings.neural.encoder_layer, settings.neural.full_rate_layers)
    for key, paths in _named_files(settings).items():
        for path in filter(None, paths):
            if not path.exists():
                hint = f", or write several as '{key}=[a,b]'" if "," in path.name else ""
                raise StemnetError(f"{path} does not exist: correct {key}{hint}")


def refuse_demo_over_other_run(settings: Settings, work: Path) -> None:
    """For a command that names no example, and so may get the demo by oversight."""
    saved = work / "settings.yaml"
    if settings.corpus.name != "demo" or not (work / STATE).is_dir() or not saved.is_file():
        return
    if (corpus := yaml.safe_load(saved.read_bytes())["corpus"]["name"]) != "demo":
        raise StemnetError(
            f"the demo would replace the run on the corpus {corpus} in {work}: "
            f"go on with that run by --config {saved}, or replace it by --config demo"
        )


def note_lack_of_text(settings: Settings, work: Path) -> None:
    if not (settings.lm.texts or any(_arpa_files(settings).values()) or any(work.glob("data/texts/[!.]*"))):
        note(
            "the language model knows only the transcripts. For fewer errors, "
            "add text with 'lm.texts=[FILE]', or download some with corpus.wikipedia=true"
        )


def _arpa_files(settings: Settings) -> dict[str, Path | None]:
    return {"lm.arpa": settings.lm.arpa} | {
        f"per_unit.{unit}.arpa": own.arpa for unit, own in settings.per_unit.items()
    }


def _named_files(settings: Settings) -> dict[str, list[Path | None]]:
    stemmers = {"stemmer.model": [settings.stemmer.model], "experiments.stemmers": [*settings.experiments.stemmers]}
    return {
        "lm.texts": [*settings.lm.texts],
        "lexicon": [settings.lexicon],
        "unit_table": [settings.unit_table],
        "stemmer.pairs": [*settings.stemmer.pairs],
        "stemmer.related": [*settings.stemmer.related],
        **{key: [path] for key, path in _arpa_files(settings).items()},
        **{
            key: [Path(name) for name in names if name not in ("shipped", *ARCHITECTURES)]
            for key, names in stemmers.items()
        },
    }
