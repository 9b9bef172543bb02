"""A step declares what it depends on; a task is a step applied to particular folders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stemnet.jobs.executor import Executor
from stemnet.recipe.settings import Settings


@dataclass(frozen=True)
class Run:
    """What every step is given beside its folders."""

    settings: Settings
    executor: Executor
    scratch: Path  # survives a crash, but never a change of inputs or settings


def encoder_executor(run: Run, device: str) -> Executor:
    """For shards that load an encoder. A local worker for each core would put as many copies of it on one GPU."""
    from stemnet.learning import choose_device  # loads torch

    is_local_gpu = run.settings.cluster.scheduler == "local" and choose_device(device).type == "cuda"
    return Executor() if is_local_gpu else run.executor


@dataclass(frozen=True)
class Step:
    """`function` takes its inputs first, its output last, and then keywords, of which `run` is one."""

    function: Callable[..., None]
    settings: Sequence[str] = ()  # the keys and sections that the result depends on; "-key" takes one out again
    one_process: bool = False  # its tasks run side by side on the workers, not one by one in the driver
    starts_clean: bool = False  # what it wrote last time is removed first, since it may now write fewer files

    def task(
        self,
        name: str,
        settings: Settings,
        *paths: Any,
        reads: Sequence[Path | None] | None = None,
        recordings: Sequence[Path] = (),
        also_writes: Sequence[Path] = (),
        **options: Any,
    ) -> "Task":
        """Unless `reads` says otherwise, the task depends on every path among its arguments but the output."""
        arguments = [*paths[:-1], *options.values()] if reads is None else reads
        given = [item for argument in arguments for item in (argument if isinstance(argument, list) else [argument])]
        inputs = [item for item in given if isinstance(item, Path)]
        return Task(name, self, settings, paths, options, inputs, recordings, [paths[-1], *also_writes])


@dataclass(frozen=True)
class Task:
    name: str
    step: Step
    settings: Settings
    paths: Sequence[Any]
    options: dict[str, Any] = field(default_factory=dict)
    reads: Sequence[Path] = ()  # known by their content
    recordings: Sequence[Path] = ()  # too many and too large for that, and so known by size and time
    writes: Sequence[Path] = ()

    def call(self, executor: Executor, scratch: Path) -> None:
        self.step.function(*self.paths, **self.options, run=Run(self.settings, executor, scratch))
