"""Decoders for audio and video files. A file's content decides which one reads it, never its name."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Protocol

import numpy as np
import soundfile

BLOCK_FRAMES = 1 << 16
LIBSNDFILE_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b".snd", b"NIST", b"fLaC", b"OggS")
# A program that writes to a pipe cannot know the length, and declares about 2 or 4 GB.
UNKNOWN_SIZE = 0x7F000000
SIZE_MISMATCH = re.compile(r"^ *(?:data|SSND|Data Size|Riff size|riff) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
LONGEST_OGG_PAGE = 65307
TRUNCATED = "the file is truncated: copy or download it again"


class BadAudio(Exception):
    """What is wrong with a file, for the caller to put a name to."""


class Decoder(Protocol):
    rate: int
    channels: int
    # Whether `blocks` starts anywhere at no cost, with the samples that a full pass would give.
    seeks: bool

    def blocks(self, first: int = 0) -> Iterator[np.ndarray]:
        """(frames, channels) float32 between -1 and 1. `first` is for decoders that seek."""

    def stated_frames(self) -> int | None:
        """The length, where it can be trusted without decoding."""


@contextmanager
def open_decoder(file: IO[bytes], *, complete: bool = False) -> Iterator[Decoder]:
    """`file` is seekable and unbuffered. A `complete` one is read to its end, whatever its header says."""
    file.seek(0)
    head = file.read(1024)
    if not head:
        raise BadAudio("it is empty: record or copy it again")
    if sound := _open_libsndfile(file, head):
        with sound:
            try:
                if not complete and _truncated(sound, head):
                    raise BadAudio(TRUNCATED)
                yield Libsndfile(sound)
            except soundfile.LibsndfileError as error:
                raise BadAudio(f"the file is damaged or truncated ({error.error_string}): copy it again") from None
    else:
        from stemnet.audio.ffmpeg import open_ffmpeg

        file.seek(0)
        with open_ffmpeg(file) as decoder:
            yield decoder


class Libsndfile:
    def __init__(self, sound: soundfile.SoundFile) -> None:
        self._sound = sound
        self.rate, self.channels = sound.samplerate, sound.channels
        self.seeks = sound.subtype.startswith(("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW"))

    def blocks(self, first: int = 0) -> Iterator[np.ndarray]:
        if self.seeks:
            self._sound.seek(min(first, self._sound.frames))
        while len(block := self._sound.read(BLOCK_FRAMES, "float32", always_2d=True)):
            yield block

    def stated_frames(self) -> int | None:
        # Only a look at every sample of these finds a NaN.
        return None if self._sound.subtype in ("FLOAT", "DOUBLE") else self._sound.frames


def _open_libsndfile(file: IO[bytes], head: bytes) -> soundfile.SoundFile | None:
    """None for what FFmpeg reads better: libsndfile guesses an MP3's length, and reads one link of a chained Ogg."""
    if not head.startswith(LIBSNDFILE_MAGIC) or (head.startswith(b"OggS") and _last_ogg_serial(file) != head[14:18]):
        return None
    file.seek(0)
    with suppress(soundfile.LibsndfileError):
        # A descriptor of its own, since libsndfile closes it on failure.
        sound = soundfile.SoundFile(os.dup(file.fileno()))
        if 0 < sound.frames < 1 << 62:
            return sound
        sound.close()
    return None


def _last_ogg_serial(file: IO[bytes]) -> bytes:
    file.seek(max(0, file.seek(0, os.SEEK_END) - LONGEST_OGG_PAGE))
    return file.read().rpartition(b"OggS\0")[2][9:13]


def _truncated(sound: soundfile.SoundFile, head: bytes) -> bool:
    """Libsndfile reads what is there without complaint, but its log tells."""
    if sound.format == "FLAC":
        sound.seek(-1, os.SEEK_END)
        return not len(sound.read(1))
    if sound.format == "OGG":
        return "lacks an end-of-stream" in sound.extra_info and "Junk after the last page" in sound.extra_info
    if sound.format == "NIST":
        count = re.search(rb"sample_count -i (\d+)", head)
        # Some corpora count the samples of all channels together.
        return count is not None and sound.frames < int(count[1]) != sound.frames * sound.channels
    return any(int(found) + 1 < int(stated) < UNKNOWN_SIZE for stated, found in SIZE_MISMATCH.findall(sound.extra_info))
