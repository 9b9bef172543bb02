"""Runs one step alone, as Kaldi's scripts run: `python steps/make_graph.py LANG MODEL OUT [key=value ...]`."""

import argparse
import inspect
import tempfile
import typing
from pathlib import Path

from stemnet.recipe.runner import open_executor
from stemnet.recipe.settings import load_settings
from stemnet.recipe.task import Run, Step
from stemnet.utils.errors import exit_on_error


def run_alone(*steps: Step) -> None:
    """Derive the command line from the step's function. Of several steps, the first argument names one."""
    parser = argparse.ArgumentParser(description=inspect.getdoc(inspect.getmodule(steps[0].function)))
    choices = parser.add_subparsers(required=True) if len(steps) > 1 else None
    for step in steps:
        summary = inspect.getdoc(step.function)
        _declare(
            choices.add_parser(step.function.__name__, help=summary, description=summary) if choices else parser, step
        )
    arguments = vars(parser.parse_args())
    function, config, assignments = (arguments.pop(name) for name in ("function", "config", "settings"))
    # Inside a work folder a step takes that run's settings.
    config = config or ("settings.yaml" if Path("settings.yaml").exists() else None)
    with exit_on_error():
        settings = load_settings(config, assignments)
        with open_executor(settings) as executor, tempfile.TemporaryDirectory(dir=".", prefix=".scratch-") as scratch:
            function(**arguments, run=Run(settings, executor, Path(Path(scratch).name)))


def _declare(parser: argparse.ArgumentParser, step: Step) -> None:
    parser.set_defaults(function=step.function)
    for name, parameter in inspect.signature(step.function).parameters.items():
        kind = (typing.get_args(parameter.annotation) or [parameter.annotation])[0]
        if parameter.kind != parameter.KEYWORD_ONLY:
            parser.add_argument(name, type=kind)
        elif name != "run":
            repeated = typing.get_origin(parameter.annotation) is list
            required = parameter.default is parameter.empty
            default = None if required else parameter.default
            flag = f"--{name.replace('_', '-')}"
            parser.add_argument(
                flag, type=kind, action="append" if repeated else "store", required=required, default=default
            )
    parser.add_argument("--config", metavar="NAME_OR_FILE")
    used = ", ".join(key for key in step.settings if not key.startswith("-"))
    parser.add_argument("settings", nargs="*", metavar="key=value", help=f"settings; this step reads: {used or 'none'}")
