"""`stemnet transcribe` and `stemnet adapt`."""

import sys
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from stemnet.cli.chunk import Channel, Track
from stemnet.cli.options import Overwrite
from stemnet.transcript.writers import FORMATS
from stemnet.utils.errors import StemnetError
from stemnet.utils.outputs import refuse_to_replace
from stemnet.utils.progress import note

Model = Annotated[str, typer.Argument(help="A model folder, or a Whisper model such as openai/whisper-small.")]
Language = Annotated[str | None, typer.Option(help="For Whisper: a code such as en; by default Turkish.")]
Format = StrEnum("Format", list(FORMATS))  # type: ignore[misc]
Chunking = StrEnum("Chunking", ["silero", "fixed", "none"])


def transcribe(
    model: Model,
    audio: Annotated[
        list[Path] | None, typer.Argument(help="Audio or video files, or folders; - or nothing reads standard input.")
    ] = None,
    kind: Annotated[Format | None, typer.Option("--format", "-f", help="By default txt, or as --output ends.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for a file per recording, or a file such as a.srt.")
    ] = None,
    overwrite: Overwrite = False,
    channel: Channel = None,
    track: Track = None,
    language: Language = None,
    spoken: Annotated[bool, typer.Option("--spoken", help="istanbulda, not İstanbul'da.")] = False,
    one_speaker: Annotated[bool, typer.Option("--one-speaker", help="Each recording has a single voice.")] = False,
    chunking: Annotated[Chunking | None, typer.Option(help="How speech is found; by default as in the run.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Threads; by default one for each core.")] = None,
) -> None:
    """Turn recordings into text, subtitles or timed words."""
    from stemnet.recognizer.outputs import Outputs
    from stemnet.recognizer.recognizer import Recognizer

    if Path(model).is_file():
        raise StemnetError(f"{model} is a file, but the model comes first: write `stemnet transcribe MODEL AUDIO`")
    audio = audio or [Path("-")]
    names = {file: name for path in audio for file, name in _recordings(path).items()}
    several = len(audio) > 1 or audio[0].is_dir()
    outputs = Outputs(list(names.values()), kind, output, several=several, overwrite=overwrite)
    with Recognizer.load(model, workers=workers, language=language) as recognizer:
        chunks = (
            outputs.counting_speech(number, recognizer.chunks(file, method=chunking, channel=channel, track=track))
            for number, file in enumerate(names)
        )
        outputs.write(recognizer.transcribe_chunks(chunks, spoken=spoken, one_speaker=one_speaker))


def adapt(
    model: Model,
    new_model: Annotated[Path, typer.Argument(help="The folder to write.")],
    text: Annotated[list[Path] | None, typer.Option(help="Running text of your subject; may be repeated.")] = None,
    words: Annotated[Path | None, typer.Option(help="Names and terms, one on each line, as they are written.")] = None,
    weight: Annotated[float, typer.Option(min=0.01, max=0.99, help="The text's share of the language model.")] = 0.3,
    language: Language = None,
    overwrite: Overwrite = False,
) -> None:
    """Teach a model new words and text, with no acoustic training."""
    from stemnet.recognizer.adapt import adapt

    refuse_to_replace([new_model], overwrite=overwrite)
    adapt(model, new_model, texts=text or [], words=words, weight=weight, language=language)


def _recordings(path: Path) -> dict[Path, Path]:
    """The files that an argument stands for, each with its name."""
    from stemnet.audio.recording import STANDARD_INPUT

    if path == Path("-") and sys.stdin.isatty():
        raise StemnetError("there is no audio: name files or folders after the model, or pipe a recording in")
    if path == Path("-"):
        return {STANDARD_INPUT: Path("stdin")}
    if not path.is_dir():
        return {path: Path(path.name)}
    from stemnet.local.paths import AUDIO_SUFFIXES
    from stemnet.utils.folders import visible_files

    files = visible_files(path)
    recordings = {file: file.relative_to(path) for file in files if file.suffix.lower() in AUDIO_SUFFIXES}
    if not recordings:
        raise StemnetError(f"{path} holds no audio files ({' '.join(AUDIO_SUFFIXES)}): name others one by one")
    if others := Counter(file.suffix.lower() or "no extension" for file in files if file not in recordings):
        note(f"{path}: skipped as not audio: {', '.join(f'{count:,} {kind}' for kind, count in others.items())}")
    return recordings
