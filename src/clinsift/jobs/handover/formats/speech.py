"""Recordings as text, through a Whisper model on this machine."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from clinsift.core import InputError, ModelError
from clinsift.io.files.text import reading
from clinsift.jobs.handover.optional import optional_module
from clinsift.learn.chain import Floats

AUDIO_SUFFIXES = frozenset({".wav", ".mp3", ".flac", ".ogg"})
DEFAULT_SPEECH_MODEL = "openai/whisper-base"

_SAMPLE_RATE = 16_000
_MAX_SECONDS = 2 * 60 * 60
_SILENCE = 1e-3  # Whisper makes words up when it hears nothing
_FRAME = _SAMPLE_RATE // 20
_MARGIN = 10  # frames that are kept on either side of any sound
_UNFETCHED = "could not be fetched. Check its name and the network."
_ABSENT = "is not on this machine. Pass --download once to fetch it, or name a model's folder with --speech-model."


class Transcriber:
    """`model` is a folder, or a name on the Hugging Face Hub. Nothing is fetched unless `download` is set."""

    def __init__(self, model: str | None, *, download: bool) -> None:
        self.model, self.download = model or DEFAULT_SPEECH_MODEL, download

    def transcribe(self, path: Path) -> str:
        samples = without_pauses(_read_samples(path))
        processor, whisper = self._loaded
        inputs = processor(
            samples,
            sampling_rate=_SAMPLE_RATE,
            return_tensors="pt",
            return_attention_mask=True,
            truncation=False,
            padding="longest" if len(samples) > processor.feature_extractor.n_samples else "max_length",
        )
        language = {"language": "en"} if getattr(whisper.generation_config, "is_multilingual", False) else {}
        tokens = whisper.generate(**inputs, return_timestamps=True, num_beams=1, **language)
        return str(processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        optional_module("torch", extra="speech")
        transformers = optional_module("transformers", extra="speech")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        options = {"local_files_only": not self.download}
        whisper = transformers.WhisperForConditionalGeneration
        try:
            processor = transformers.WhisperProcessor.from_pretrained(self.model, **options)
            return processor, whisper.from_pretrained(self.model, use_safetensors=True, **options)
        except (OSError, ValueError) as error:
            raise ModelError(f"The speech model {self.model} {_UNFETCHED if self.download else _ABSENT}") from error


def without_pauses(samples: Floats) -> Floats:
    """Cut each pause to a second. A pause is barely above the room's noise, and far below the voice."""
    frames = np.pad(samples, (0, -len(samples) % _FRAME)).reshape(-1, _FRAME)
    levels = frames.std(axis=1)
    if len(levels) <= 2 * _MARGIN:
        return samples
    noise, voice = np.quantile(levels, 0.1), np.sort(levels)[-_MARGIN]
    is_sound = levels > max(min(2 * noise, voice / 4), _SILENCE / 10)
    return frames[np.convolve(is_sound, np.ones(2 * _MARGIN + 1), "same") > 0].ravel()


def _read_samples(path: Path) -> Any:
    soundfile, soxr = (optional_module(name, extra="speech") for name in ("soundfile", "soxr"))
    try:
        with reading(path), path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.frames > _MAX_SECONDS * sound.samplerate:
                raise InputError(f"{path}: is longer than {_MAX_SECONDS // 3600} hours. Split the recording.")
            samples, rate = sound.read(dtype="float32", always_2d=True).mean(axis=1), sound.samplerate
    except soundfile.SoundFileError as error:
        raise InputError(f"{path}: is not a readable WAV, MP3, FLAC or Ogg recording.") from error
    if not len(samples) or abs(samples).max() < _SILENCE:
        raise InputError(f"{path}: the recording is silent.")
    return soxr.resample(samples, rate, _SAMPLE_RATE)
