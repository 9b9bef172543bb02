"""Error rates and seconds beside faster-whisper. Both sides are whole commands on the same files, and take turns.

    pip install faster-whisper
    ct2-transformers-converter --model openai/whisper-small --quantization int8 --output_dir PEER \\
        --copy_files tokenizer.json preprocessor_config.json
    python benchmarks/beside_whisper.py english WORK/data/test PEER MODEL...
    python benchmarks/beside_whisper.py turkish CLIPS PEER MODEL... [--copies N]

english: each speaker's utterances are one recording. The peer searches greedily, and all text goes through Whisper's
English normaliser.
turkish: CLIPS is a Common Voice folder, whose clips are transcribed one by one, or with --copies as one recording, a
second apart and N times over. The peer has 5 beams, and all text goes through our normaliser.
"""

import argparse
import json
import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import chdir
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from long_recordings import RATE
from speed_timing import measure
from transcribe_wer import Clip, Transcripts, by_utterance, read_speakers

from stemnet import Normalizer
from stemnet.audio.read import read_audio
from stemnet.decode.score import count_errors, paired_bootstrap, score
from stemnet.report.tables import print_table

PEER, PEER_SCRIPT = "faster-whisper", Path(__file__).absolute().with_name("whisper_peer.py")
HALVES = "the best of those, chosen by halves"
DIGIT = re.compile(r"[.,]?(\d)")


def common_voice(folder: Path) -> list[Clip]:
    """With their sentences as written."""
    header, *rows = (line.split("\t") for line in (folder / "validated.tsv").read_text(encoding="utf-8").splitlines())
    files, sentences = ([row[header.index(column)] for row in rows] for column in ("path", "sentence"))
    clips = zip(files, sentences, strict=True)
    return [Clip(Path(file).stem, text.split(), read_audio(folder / "clips" / file, RATE)) for file, text in clips]


def joined(clips: list[Clip], pause: float) -> np.ndarray:
    samples = np.concatenate([np.pad(clip.samples, (0, round(pause * RATE))) for clip in clips])
    return samples.clip(-32768, 32767).astype(np.int16)


def compare(
    recordings: Mapping[str, list[Clip]], pause: float, commands: Mapping[str, str], normalise: Callable[[str], str]
) -> None:
    spoken = {
        name: [c._replace(words=normalise(" ".join(c.words)).split()) for c in own] for name, own in recordings.items()
    }
    references = {clip.id: clip.words for clips in spoken.values() for clip in clips}
    found, costs = {}, {}
    with TemporaryDirectory() as folder, chdir(folder):
        for name, clips in recordings.items():
            soundfile.write(f"{name}.wav", joined(clips, pause), RATE)
        print(f"{len(recordings)} recordings, {sum(soundfile.info(f'{n}.wav').duration for n in recordings):.0f} s")
        for system, command in commands.items():
            timing, found[system] = measure(f"{command} *.wav"), {}
            costs[system] = {"seconds": timing.seconds, "peak MB": round(timing.megabytes)}
            for line in timing.output.splitlines():
                fields = (
                    line.partition(" ")[::2] if system == PEER else itemgetter("recording", "text")(json.loads(line))
                )
                found[system] |= by_utterance(spoken[fields[0]], normalise(fields[1]).split())
    if len(found) > 2:
        found[HALVES] = by_halves(references, [own for system, own in found.items() if system != PEER])
        costs[HALVES] = dict.fromkeys(costs[PEER])
    print_table(
        [{"system": name, **figures(references, found[PEER], own), **costs[name]} for name, own in found.items()]
    )


def by_halves(references: Transcripts, systems: list[Transcripts]) -> Transcripts:
    """Every other clip, as heard by the system that is best on the rest."""
    keys, chosen = list(references), {}
    for scored, others in (keys[::2], keys[1::2]), (keys[1::2], keys[::2]):
        errors = [sum(count_errors(references[key], own[key]).errors for key in others) for own in systems]
        chosen |= {key: systems[errors.index(min(errors))][key] for key in scored}
    return chosen


def figures(references: Transcripts, peer: Transcripts, heard: Transcripts) -> dict[str, object]:
    result = score(references, heard)
    return {
        "wer": result.wer,
        "95% interval": f"{result.wer_low:.1f} to {result.wer_high:.1f}",
        "fewer errors, %": fewer_errors(references, peer, heard),
        "p": f"{paired_bootstrap(references, peer, heard):.3f}",
        "clips with under half their words": sum(len(heard[key]) < len(words) / 2 for key, words in references.items()),
    }


def fewer_errors(references: Transcripts, peer: Transcripts, ours: Transcripts) -> str:
    """With its 95% interval."""
    errors = np.array(
        [[count_errors(words, own[key]).errors for own in (peer, ours)] for key, words in references.items()]
    )
    totals = np.array([errors.sum(0), *np.random.default_rng(0).choice(errors, (2000, len(errors))).sum(1)])
    gains = 100 * (1 - totals[:, 1] / np.maximum(totals[:, 0], 1))
    return "{:.0f} ({:.0f} to {:.0f})".format(gains[0], *np.percentile(gains[1:], [2.5, 97.5]))


def main(language: str, data: Path, peer: Path, models: list[str], copies: int) -> None:
    options = "--language en --beams 1" if language == "english" else ""
    commands = {PEER: f"python {shlex.quote(str(PEER_SCRIPT))} {shlex.quote(str(peer.absolute()))} {options}"}
    for model in models:
        place = shlex.quote(str(Path(model).absolute()) if Path(model).exists() else model)
        commands[model] = f"stemnet transcribe --format json {place}"
    if language == "english":
        from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

        normaliser = EnglishTextNormalizer({})
        # It makes one number of `two six four`, and would join those of two utterances. So each digit is a word.
        return compare(
            read_speakers(data, None, np.inf), 0, commands, lambda text: DIGIT.sub(r" \1 ", normaliser(text))
        )
    clips = common_voice(data)
    if not copies:
        return compare({clip.id: [clip] for clip in clips}, 0, commands, Normalizer().words)
    repeated = [clip._replace(id=f"{clip.id}-{copy}") for copy in range(copies) for clip in clips]
    return compare({"all": repeated}, 1, commands, Normalizer().words)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("language", choices=["english", "turkish"])
    parser.add_argument("data", type=Path)
    parser.add_argument("peer", type=Path)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--copies", type=int, default=0)
    main(**vars(parser.parse_args()))
