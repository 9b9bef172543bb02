"""faster-whisper as a command, which prints a line for each file: its name and its text.

It runs in int8 on all cores, with batches, its own detector of speech and no time stamps.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import soundfile
from faster_whisper import BatchedInferencePipeline, WhisperModel

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="as ct2-transformers-converter writes it")
parser.add_argument("files", type=Path, nargs="+")
parser.add_argument("--language", default="tr")
parser.add_argument("--beams", type=int, default=5)
arguments = parser.parse_args()

# Several files run side by side, and a single one gets all the threads.
cores = len(os.sched_getaffinity(0))
workers = min(cores, len(arguments.files))
model = WhisperModel(arguments.model, "cpu", compute_type="int8", cpu_threads=cores // workers, num_workers=workers)


def transcribe(file: Path) -> str:
    # Its own reader does not work with current PyAV. The files are at 16 kHz.
    samples = soundfile.read(file, dtype="float32")[0]
    segments, _ = BatchedInferencePipeline(model).transcribe(samples, arguments.language, beam_size=arguments.beams)
    return " ".join([file.stem, *(segment.text.strip() for segment in segments)])


with ThreadPoolExecutor(workers) as pool:
    print(*pool.map(transcribe, arguments.files), sep="\n")
