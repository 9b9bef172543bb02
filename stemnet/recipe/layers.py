"""Settings as plain data: `conf/*.yaml`, then the example's recipe, then `key=value`."""

import copy
import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from stemnet.utils.defaults import PACKAGE, defaults
from stemnet.utils.errors import StemnetError
from stemnet.utils.progress import note
from stemnet.utils.textfile import read_lines

Tree = dict[str, Any]


def layered(config: str | None, assignments: Sequence[str]) -> tuple[Tree, dict[str, str]]:
    """The settings, and where each changed key got its value."""
    names = sorted(path.stem for path in (PACKAGE / "conf").glob("*.yaml"))
    tree = copy.deepcopy({key: value for name in names for key, value in defaults(name).items()})
    origins: dict[str, str] = {}

    def apply(changes: Tree, origin: str) -> list[str]:
        changed = [key for key, value in flatten(changes) if assign(tree, key, value, origin)]
        origins.update(dict.fromkeys(changed, origin))
        return changed

    for own in (Path("conf", f"{name}.yaml") for name in names):
        if own.is_file() and not own.samefile(PACKAGE / own):
            apply(_read(own), str(own))
    given = dict(flatten(dict(map(_parse, assignments))))
    recipe = _find_recipe(config or given.get("example") or tree["example"])
    tree["example"] = recipe.absolute().parent.name if recipe.name == "recipe.yaml" else recipe.stem
    if overridden := [key for key in apply(_read(recipe), str(recipe)) if key not in (*given, "corpus.name")]:
        shown = recipe.relative_to(PACKAGE) if recipe.is_relative_to(PACKAGE) else recipe
        note(f"{shown} overrides conf/ in: {', '.join(overridden)}")
    apply(given, "the command line")
    return tree, origins


def flatten(tree: Tree, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def assign(tree: Tree, key: str, value: Any, origin: str) -> bool:
    """Set a dotted key, and say whether that changed it. An item of a list goes by its `name`."""
    *parents, last = key.split(".")
    node: Any = tree
    # Below per_unit the user names the keys, and the settings class checks them.
    free = parents[:1] == ["per_unit"]
    for part in parents:
        if isinstance(node, list):
            node = next((item for item in node if isinstance(item, dict) and item.get("name") == part), None)
        elif isinstance(node, dict):
            node = node.setdefault(part, {}) if free else node.get(part)
    if not isinstance(node, dict) or not (free or last in node):
        raise StemnetError(f"{origin}: there is no setting {key}{_suggestion(key, tree)}")
    old = node.get(last)
    if isinstance(old, dict) and not value:
        return False  # a heading whose lines are all commented out
    if isinstance(old, dict) and not free:
        raise StemnetError(f"{origin}: {key} is a section: set one of its keys, such as {key}.{next(iter(old), 'KEY')}")
    if isinstance(old, list) and not isinstance(value, list):
        value = [] if value is None else [value]
    node[last] = value
    return value != old


def _suggestion(key: str, tree: Tree) -> str:
    known = [name for name, _ in flatten(tree)]
    known += [f"gmm.steps.{step.get('name')}.{name}" for step in tree["gmm"]["steps"] for name in step]
    near = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
    return f": did you mean {near[0]}?" if near else ": see conf/*.yaml"


def _parse(assignment: str) -> tuple[str, Any]:
    key, equals, text = assignment.partition("=")
    if not equals:
        hint = f", or --config {key} to run that example" if key in _examples() else ""
        raise StemnetError(f"{assignment} is not a setting: write key=value, with no spaces around the ={hint}")
    if text.startswith("[") and not text.rstrip().endswith("]"):
        raise StemnetError(f"{assignment} is not valid YAML: write the whole list in quotes, as '{key}=[a, b]'")
    if text.startswith(("[", "{")):
        return key, _load(text, assignment)
    # Left as text, so that a path stays as typed; the settings classes make numbers and booleans of it.
    return key, None if text in ("", "null") else text


def _find_recipe(config: str) -> Path:
    folders = Path(config), Path("egs", config), PACKAGE / "egs" / config
    for path in (Path(config), *(folder / "recipe.yaml" for folder in folders)):
        if path.is_file():
            return path
    raise StemnetError(f"{config} is neither a file nor an example: choose from {', '.join(_examples())}")


def _examples() -> list[str]:
    return sorted({path.parent.name for root in (Path(), PACKAGE) for path in root.glob("egs/*/recipe.yaml")})


def _read(path: Path) -> Tree:
    tree = _load("\n".join(read_lines(path)), str(path)) or {}
    if not isinstance(tree, dict):
        raise StemnetError(f"{path} must hold lines of the form `key: value`")
    return tree


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} stands twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _load(text: str, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise StemnetError(f"{origin}:{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise StemnetError(f"{origin}: not valid YAML: {error}") from None
