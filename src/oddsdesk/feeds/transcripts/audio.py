"""Transcribes speech with faster-whisper, from a file or a pipe that is still being written."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.speech import Said

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Samples = NDArray[np.float32]

_RATE = 16_000
_SHORTEST_LIVE, _SHORTEST_OF_A_FILE, _LONGEST = 4 * _RATE, 20 * _RATE, 28 * _RATE
_PAUSE_MS = 300
_PAUSE = _RATE * _PAUSE_MS // 1000


def load_model(name: str, *, offline: bool) -> Any:
    """Load a speech model by its faster-whisper name, Hugging Face repository or folder."""
    try:
        from faster_whisper import WhisperModel
    except ImportError:
        raise Refusal(
            "not_configured", "Audio needs an extra: `pip install '.[audio]'` in the clone."
        ) from None
    try:
        return WhisperModel(name, compute_type="int8", local_files_only=offline)
    except Exception as error:  # The hub's client and CTranslate2 share no kind of error.
        cause = "the desk is offline" if offline else type(error).__name__
        raise Refusal(
            "not_configured",
            f"The speech model {name} is not here and was not fetched ({cause}). Pass --model "
            "with the name or the folder of a faster-whisper model.",
        ) from None


def transcribe(model: Any, audio: BinaryIO) -> Iterator[Said]:
    shortest = _SHORTEST_OF_A_FILE if audio.seekable() else _SHORTEST_LIVE
    for start, samples in _utterances(_samples(audio), shortest):
        # One temperature, so that the same file gives the same segments and counts once.
        found, _ = model.transcribe(samples, language="en", temperature=0, vad_filter=True)
        for segment in found:
            if text := segment.text.strip():
                yield Said(text, offset_ms=round((start / _RATE + segment.start) * 1000))


def _samples(audio: BinaryIO) -> Iterator["Samples"]:
    import av

    resampler = av.AudioResampler(format="flt", layout="mono", rate=_RATE, frame_size=_RATE // 2)
    try:
        # A small probe, or a pipe's first seconds would be held back.
        with av.open(audio, "r", options={"probesize": "32768"}) as container:
            for frame in container.decode(audio=0):
                frame.pts = None
                yield from (each.to_ndarray()[0] for each in resampler.resample(frame))
        yield from (each.to_ndarray()[0] for each in resampler.resample(None))
    except (av.FFmpegError, IndexError):
        raise Refusal(
            "invalid_argument", "The input is not audio that FFmpeg can read, or is damaged."
        ) from None


def _utterances(chunks: Iterator["Samples"], shortest: int) -> Iterator[tuple[int, "Samples"]]:
    """Cut audio at pauses, without overlap, so that no word is split or transcribed twice."""
    import numpy as np

    start, held = 0, np.empty(0, np.float32)
    for chunk in chunks:
        held = np.concatenate([held, chunk])
        if len(held) >= shortest and (cut := _last_pause(held)):
            yield start, held[:cut]
            start, held = start + cut, held[cut:]
    if len(held):
        yield start, held


def _last_pause(samples: "Samples") -> int | None:
    import numpy as np
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    options = VadOptions(min_silence_duration_ms=_PAUSE_MS, speech_pad_ms=0)
    spans = get_speech_timestamps(samples, options)
    if not spans or len(samples) - spans[-1]["end"] >= _PAUSE:
        return len(samples) - _PAUSE // 2
    if len(spans) > 1:
        return int(spans[-2]["end"] + spans[-1]["start"]) // 2
    if len(samples) < _LONGEST:
        return None
    loudness = np.abs(samples[-5 * _RATE :]).reshape(100, -1).sum(axis=1)
    return len(samples) - 5 * _RATE + int((loudness.argmin() + 0.5) * _RATE / 20)
