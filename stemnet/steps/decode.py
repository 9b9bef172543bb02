"""Stage 9: lattices, and error rates with weights chosen on dev."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from stemnet.decode.paths import Weights
from stemnet.decode.score import count_errors, score
from stemnet.decode.sweep import Words, choose_weights, hypotheses, join_chunks
from stemnet.kaldi.datadir import load_data_dir
from stemnet.kaldi.tables import read_table, write_table
from stemnet.recipe.command_line import run_alone
from stemnet.recipe.task import Run, Step, encoder_executor
from stemnet.recognizer.data_sets import EnginePlan, deal_speakers, decode_shard
from stemnet.steps.compute_features import WHOLES
from stemnet.steps.prepare_text import spoken_words
from stemnet.utils.atomic import write_json, write_lines
from stemnet.utils.progress import note


def make_lattices(model: Path, graph: Path, lang: Path, data: Path, out: Path, *, kind: str = "gmm", run: Run) -> None:
    """Adapt to each speaker of DATA, decode, and rescore if LANG holds a G.carpa. KIND is that of the MODEL."""
    settings, utterances = run.settings, load_data_dir(data)
    plan = EnginePlan(kind, model, graph, lang, settings.features, settings.decode)
    shards = list(enumerate(deal_speakers(utterances, settings.shards), 1))
    executor = encoder_executor(run, "auto") if kind == "encoder" else run.executor
    outcomes = executor.run(partial(decode_shard, plan, out), shards, f"decoding {data.name}")
    failed = sorted(key for keys, _ in outcomes for key in keys)
    if failed:
        note(f"  {len(failed):,} utterances got no lattice, and count as deletions ({out}/failed.txt)")
    write_lines(out / "failed.txt", failed)
    write_lines(out / "num_jobs", [str(len(shards))])
    seconds = sum(seconds for _, seconds in outcomes)
    write_json(out / "speed.json", {"speed": round(sum(utterance.duration for utterance in utterances) / seconds, 1)})


def score_lattices(
    graph: Path, out: Path, *, data: list[Path], heard: list[Path], decoded: list[Path], run: Run
) -> None:
    """Choose the weights on the first set, and score every set with them.

    For each set: its data folder, the folder that was decoded (the same, or its chunks), and its lattices.
    """

    def transcribe(index: int, trials: list[Weights]) -> dict[str, list[Words]]:
        found = hypotheses(decoded[index], graph, trials, run.executor)
        return found if heard[index] == data[index] else join_chunks(found, read_table(heard[index] / WHOLES))

    def dev_errors(trials: list[Weights]) -> list[int]:
        found, totals = transcribe(0, trials), [0] * len(trials)
        for key, reference in spoken_words(data[0] / "text").items():
            own = found.get(key, [()] * len(trials))
            errors = {words: count_errors(reference, words).errors for words in set(own)}
            totals = [total + errors[words] for total, words in zip(totals, own, strict=True)]
        return totals

    best, tried = choose_weights(dev_errors, run.settings.scoring)
    write_lines(out / "sweep.txt", (f"{w.lm_weight:g} {w.penalty:g} {errors}" for w, errors in sorted(tried.items())))
    results = []
    for index, folder in enumerate(data):
        references, found = spoken_words(folder / "text"), transcribe(index, [best])
        words = {key: found.get(key, [()])[0] for key in references}
        users_ids = read_table(folder / "original_ids")
        tables: dict[str, Mapping[str, Sequence[str]]] = {"ref": references, "hyp": words}
        for name, table in tables.items():
            write_table(out / f"{folder.name}.{name}", {users_ids[key]: " ".join(line) for key, line in table.items()})
        results.append({"set": folder.name, **asdict(score(references, words)), **best._asdict()})
    write_json(out / "results.json", results)


LATTICES = Step(make_lattices, settings=["decode", "features", "shards"])
SCORE = Step(score_lattices, settings=["scoring"])

if __name__ == "__main__":
    run_alone(LATTICES, SCORE)
