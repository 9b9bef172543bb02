"""What pyproject.toml promises. `.ci/wheel` tries the versions themselves."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LISTED = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["pretrained"]]
REQUIRED = {canonicalize_name(found.name): found for found in map(Requirement, LISTED)}


def imported_packages():
    for path in (CHECKOUT / "stemnet").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_package_that_is_imported_is_a_dependency():
    providers = packages_distributions()
    outside = set(imported_packages()) - sys.stdlib_module_names - {"stemnet"}
    assert "numpy" in outside
    assert not {name for name in outside if REQUIRED.keys().isdisjoint(map(canonicalize_name, providers[name]))}


def test_every_dependency_has_a_lower_bound_and_a_pin_that_it_allows():
    lines = (CHECKOUT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    for name, requirement in REQUIRED.items():
        assert ">=" in str(requirement.specifier) and pins[name] in requirement.specifier, name


def test_the_licence_expression_covers_the_shipped_stemmer():
    assert "CC BY-SA 4.0" in (CHECKOUT / "stemnet/stemmer/shipped/README.md").read_text(encoding="utf-8")
    assert set(PROJECT["license"].split(" AND ")) == {"Apache-2.0", "CC-BY-SA-4.0"}
    notices = "".join((CHECKOUT / name).read_text(encoding="utf-8") for name in PROJECT["license-files"])
    assert "Apache License" in notices and "creativecommons.org/licenses/by-sa/4.0" in notices
