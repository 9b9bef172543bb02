"""The recognisers that a run compares, and the folders of each. Systems that agree up to a stage share its work."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stemnet.recipe.settings import Settings, UnitChoices
from stemnet.units.registry import UNITS
from stemnet.utils.errors import StemnetError

LOCAL, NEURAL, ENCODED = Path("data/local"), Path("exp/neural"), Path("exp/encoder")


@dataclass(frozen=True)
class System:
    unit: str
    settings: Settings
    text_share: float  # of the general text, for the language model
    units_share: float  # and for the units
    closed: bool  # the dev and test words are in the vocabulary
    units_name: str
    graph_name: str
    decode_name: str
    name: str
    neural: bool = False

    @property
    def units(self) -> Path:
        return LOCAL / f"units_{self.units_name}"

    @property
    def lm(self) -> Path:
        return LOCAL / f"lm_{self.graph_name}"

    @property
    def lang(self) -> Path:
        return Path(f"data/lang_{self.graph_name}")

    @property
    def gmm(self) -> Path:
        return Path("exp", self.settings.gmm.steps[-1].name)

    @property
    def kind(self) -> str:
        """That of its acoustic model."""
        return "gmm" if not self.neural else "encoder" if self.settings.neural.encoder else "neural"

    @property
    def model(self) -> Path:
        return NEURAL if self.neural else self.gmm

    @property
    def graph(self) -> Path:
        return self.model / f"graph_{self.graph_name}"

    def decoded(self, data_set: str) -> Path:
        return self.model / f"decode_{self.decode_name}_{data_set}"

    @property
    def scored(self) -> Path:
        return self.model / f"score_{self.name}"


def main_systems(settings: Settings) -> list[System]:
    systems = [_system(settings, unit) for unit in dict.fromkeys(settings.units)]
    return systems + [_with_network(system) for system in systems if settings.neural.enabled]


def experiment_systems(settings: Settings) -> dict[str, list[System]]:
    """The rows of each experiment that the settings ask for."""
    wanted = settings.experiments
    shares = wanted.text_shares or [1.0]
    one_list: dict[str, Any] = {"units_share": 1.0, "closed": wanted.closed_vocabulary}
    experiments = {
        "vocabulary": [_system(settings, unit, size=size) for unit in settings.units for size in wanted.vocabularies],
        "stemmer": [_system(settings, "kks", stemmer=stemmer) for stemmer in wanted.stemmers],
        "text_size": [
            _system(settings, "word", size=size, text_share=share, units_share=share)
            for size in wanted.text_vocabularies or [None]
            for share in shares
            if wanted.text_vocabularies or (wanted.text_shares and not (wanted.lm_weights or wanted.max_active))
        ],
        "lm_weight": [
            _system(settings, "word", text_share=share, lm_weight=weight, **one_list)
            for share in shares
            for weight in wanted.lm_weights
        ],
        "max_active": [
            _system(settings, "word", text_share=share, max_active=active, **one_list)
            for share in shares
            for active in wanted.max_active
        ],
        "chunking": [
            _system(settings, settings.units[0], chunking=method)
            for method in (wanted.chunking and [settings.chunking.method, *wanted.chunking])
        ],
    }
    return {name: systems for name, systems in experiments.items() if systems}


def all_systems(settings: Settings) -> list[System]:
    extra = [system for systems in experiment_systems(settings).values() for system in systems]
    return list({system.name: system for system in main_systems(settings) + extra}.values())


def percent(share: float) -> str:
    return f"{100 * share:g}"


def _with_network(system: System) -> System:
    return replace(system, neural=True, decode_name=f"{system.decode_name}_neural", name=f"{system.name}_neural")


def _stemmer_name(model: str) -> str:
    """Fit for a folder's name, also when `model` is a path."""
    return model if model.isalnum() else hashlib.sha256(model.encode()).hexdigest()[:8]


def _system(
    base: Settings,
    unit: str,
    *,
    size: int | None = None,
    stemmer: str | None = None,
    text_share: float = 1.0,
    units_share: float = 1.0,
    closed: bool = False,
    lm_weight: int | None = None,
    max_active: int | None = None,
    chunking: str | None = None,
) -> System:
    own = base.per_unit.get(unit, UnitChoices())
    usual_size, arpa = own.vocabulary or base.vocabulary, own.arpa or (base.lm.arpa if unit == "word" else None)
    if arpa and (size or text_share < 1 or closed):
        raise StemnetError(f"the experiments vary the vocabulary or text of {unit}, which {arpa} fixes: unset one")
    size, stemmer = size or usual_size, stemmer or base.stemmer.model
    max_active, chunking = max_active or base.decode.search.max_active, chunking or base.chunking.method
    changes: dict[str, Any] = {
        "vocabulary": size,
        "lm.order": own.order or base.lm.order or UNITS[unit].order,
        "lm.arpa": arpa and str(arpa),
        "stemmer.model": stemmer,
        "decode.search.max_active": max_active,
        "chunking.method": chunking,
    }
    if lm_weight:
        changes |= {"decode.lm_weight": lm_weight, "scoring.lm_weights": [lm_weight] * 2, "scoring.penalties": [0, 0]}

    def suffix(**differs: object) -> str:
        return "".join(f"_{key}{'' if value is True else value}" for key, value in differs.items() if value)

    units_name = unit + suffix(
        size=size != usual_size and size,
        stemmer_=stemmer != base.stemmer.model and _stemmer_name(stemmer),
        text=units_share < 1 and percent(units_share),
        closed=closed,
    )
    graph_name = units_name + suffix(lmtext=text_share != units_share and percent(text_share))
    decode_name = graph_name + suffix(
        weight=lm_weight != base.decode.lm_weight and lm_weight,
        active=max_active != base.decode.search.max_active and max_active,
        chunking_=chunking != base.chunking.method and chunking,
    )
    name = decode_name + suffix(unswept=bool(lm_weight))
    return System(
        unit, base.changed(changes), text_share, units_share, closed, units_name, graph_name, decode_name, name
    )
