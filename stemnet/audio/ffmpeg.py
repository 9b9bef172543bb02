"""MP3, M4A, video and whatever else libsndfile cannot read, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import IO

import av
import numpy as np
from av.container import InputContainer

from stemnet.audio.formats import BLOCK_FRAMES, TRUNCATED, BadAudio

# Seconds by which a sound file's header and its packets may disagree.
LENGTH_SLACK = 0.25
# Tags between two joined MP3 files fail to decode, and hold no sound. More failures than this mean damage.
BAD_PACKETS_ALLOWED = 0.02


@contextmanager
def open_ffmpeg(file: IO[bytes]) -> Iterator["Ffmpeg"]:
    try:
        # With no protocol allowed, a playlist cannot lead to another file or to the network.
        with av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore") as container:
            yield Ffmpeg(container)
    except av.FFmpegError as error:
        raise BadAudio(f"it is not audio, or is damaged or truncated ({error.strerror}): see if it plays") from None


class Ffmpeg:
    """The first audio track of a file."""

    seeks = False

    def __init__(self, container: InputContainer) -> None:
        if not container.streams.audio:
            raise BadAudio("it has no audio track")
        self._container, self._track = container, container.streams.audio[0]
        if not self._track.codec_context or not self._track.rate or not self._track.channels:
            raise BadAudio("its audio is damaged, or of an unknown kind: convert it to WAV or FLAC")
        self.rate, self.channels, self._layout = self._track.rate, self._track.channels, self._track.layout
        self._origin = (container.start_time or 0) / av.time_base
        start = float((self._track.start_time or 0) * (self._track.time_base or 0))
        # A video's sound may begin after its picture, and subtitles count from the picture.
        self._delay = max(0, round((start - self._origin) * self.rate))

    def blocks(self, first: int = 0) -> Iterator[np.ndarray]:
        for done in range(0, self._delay, BLOCK_FRAMES):
            yield np.zeros((min(BLOCK_FRAMES, self._delay - done), self.channels), np.float32)
        # A broadcast can change its rate or channels on the way, and a resampler cannot follow that.
        for _, frames in groupby(self._frames(), lambda f: (f.sample_rate, f.layout.name, f.format.name)):
            resampler = av.AudioResampler("flt", self._layout, self.rate, frame_size=BLOCK_FRAMES)
            for frame in frames:
                yield from map(self._array, resampler.resample(frame))
            yield from map(self._array, resampler.resample(None))

    def stated_frames(self) -> int | None:
        if not self._container.format.name.startswith(("mov", "mp3")):
            return None
        end = max(map(_end, self._packets()), default=0)
        return max(0, round((end - self._origin) * self.rate))

    def _array(self, frame: av.AudioFrame) -> np.ndarray:
        return frame.to_ndarray().reshape(-1, self.channels)

    def _frames(self) -> Iterator[av.AudioFrame]:
        packets = failures = 0
        for packet in self._packets():
            packets += 1
            try:
                yield from self._track.decode(packet)
            except av.InvalidDataError:
                failures += 1
        if failures > 2 + BAD_PACKETS_ALLOWED * packets:
            raise BadAudio(f"the file is damaged: {failures} of its {packets} packets cannot be decoded")

    def _packets(self) -> Iterator[av.Packet]:
        """The track's packets. The file is truncated if no track reaches the length in its header."""
        reached = 0.0
        for packet in self._container.demux():
            reached = max(reached, _end(packet))
            if packet.stream is self._track:
                yield packet
        stated = (self._container.duration or 0) / av.time_base
        if reached < stated - LENGTH_SLACK and self._is_promised(stated):
            raise BadAudio(TRUNCATED)

    def _is_promised(self, duration: float) -> bool:
        """FFmpeg guesses the length of other formats. For a bare MP3 it goes by size, so no bytes seem missing."""
        if self._container.format.name == "mp3":
            return (duration - LENGTH_SLACK) * (self._track.bit_rate or 0) / 8 > (self._container.size or 0)
        return self._container.format.name.startswith(("mov", "matroska", "flac"))


def _end(packet: av.Packet) -> float:
    return float((packet.pts + (packet.duration or 0)) * packet.time_base) if packet.pts and packet.time_base else 0.0
