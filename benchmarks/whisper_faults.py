"""What a Whisper model makes of sound without speech, and of names with and without a list of them.

    python benchmarks/whisper_faults.py no-speech MODEL [--music FILE ...]
    python benchmarks/whisper_faults.py names MODEL CLIPS [--spoken FOLDER]

no-speech: ten minutes each of silence, noise and synthesised music, and of the FILEs if given.
names: the names in a Common Voice folder's sentences, and those that the files in FOLDER are called after and say, are
listed together with a hundred that nobody says.
"""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from beside_whisper import common_voice, joined
from long_recordings import RATE, music, noise
from transcribe_names import NAMES
from transcribe_wer import Clip

from stemnet import Normalizer, Recognizer
from stemnet.audio.read import read_audio
from stemnet.decode.score import score
from stemnet.recognizer.adapt import adapt
from stemnet.report.tables import print_table
from stemnet.utils.atomic import write_lines

LENGTH = 600 * RATE
# In a sentence, a word with a capital that is not the first, or that has a suffix after an apostrophe.
NAME = re.compile(r"(?<=\w )[A-ZÇĞİÖŞÜ]\w+|[A-ZÇĞİÖŞÜ]\w+(?=')")


def no_speech(model: str, files: list[Path]) -> None:
    random = np.random.default_rng(0)
    sounds = {
        "digital silence": np.zeros(LENGTH),
        "a quiet room": 10 * noise(LENGTH, random),
        "noise": 3000 * noise(LENGTH, random),
        "synthesised music": 3000 * np.concatenate([music(LENGTH // 10, random) for _ in range(10)]),
    }
    if files:
        sounds["recorded music"] = np.concatenate([read_audio(file, RATE)[: LENGTH // len(files)] for file in files])
    with Recognizer.load(model) as recognizer:
        for name, samples in sounds.items():
            for method in "silero", "none":
                chunks = recognizer.chunks((samples / 32768).clip(-1, 1).astype(np.float32), RATE, method=method)
                texts = [segment.text for own in recognizer.transcribe_chunks([chunks]) for segment in own]
                print(
                    f"{name}, {len(samples) / RATE:.0f} s, chunking {method}: {len(' '.join(texts).split())} words",
                    *texts,
                )


def names(model: str, folder: Path, spoken: Path | None) -> None:
    sets, words = {"sentences": common_voice(folder)}, Normalizer().words
    if spoken:
        sets["names alone"] = [Clip(f.stem, f.stem.split(), read_audio(f, RATE)) for f in sorted(spoken.iterdir())]
    said = {clip.id: NAME.findall(" ".join(clip.words)) for clip in sets["sentences"]}
    said |= {clip.id: clip.words for clip in sets.get("names alone", [])}
    rows = []
    with TemporaryDirectory() as place:
        write_lines(listed := Path(place, "names.txt"), [*NAMES, *(name for own in said.values() for name in own)])
        adapt(model, adapted := Path(place, "model"), texts=[], words=listed, weight=0.3)
        recognizers = Recognizer.load(model), Recognizer.load(adapted)
        for kind, clips in sets.items():
            before, after = heard = [_hear(recognizer, clips) for recognizer in recognizers]
            wrong = [{(c.id, n) for c in clips for n in said[c.id] if not _has(own[c.id], n)} for own in heard]
            others = {clip.id: words(" ".join(clip.words)).split() for clip in clips if not said[clip.id]}
            row = {"speech": kind, "names": sum(len(said[clip.id]) for clip in clips), "wrong before": len(wrong[0])}
            row |= {"put right": len(wrong[0] - wrong[1]), "made wrong": len(wrong[1] - wrong[0])}
            for when, own in ("before", before), ("after", after):
                spelt = {key: words(text).split() for key, text in own.items()}
                row[f"WER of the rest {when}"] = score(others, spelt).wer if others else None
            rows.append(row)
            print("still wrong:", *(f"{name} ({after[key]})" for key, name in sorted(wrong[1])))
    print_table(rows)


def _hear(recognizer: Recognizer, clips: list[Clip]) -> dict[str, str]:
    """They are one recording, two seconds apart."""
    ends, texts = np.cumsum([len(clip.samples) / RATE + 2 for clip in clips]), {clip.id: "" for clip in clips}
    for word in recognizer.transcribe(joined(clips, 2), RATE).words:
        texts[clips[ends.searchsorted(word.start + 1)].id] += f" {word.text}"
    return texts


def _has(text: str, name: str) -> bool:
    """Letter for letter, with its capital."""
    return name in re.findall(r"\w+", text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["no-speech", "names"])
    parser.add_argument("model")
    parser.add_argument("clips", type=Path, nargs="?")
    parser.add_argument("--music", type=Path, nargs="+", default=[])
    parser.add_argument("--spoken", type=Path)
    given = parser.parse_args()
    no_speech(given.model, given.music) if given.job == "no-speech" else names(given.model, given.clips, given.spoken)
