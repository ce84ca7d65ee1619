"""Running pretrained models. Only this module uses PyTorch, and only once a model is loaded."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from albl._embedding.pictures import read_picture
from albl._embedding.pretrained import Pretrained, hub_file, loading, require_extra

_TEXTS_SORTED_TOGETHER = 20_000
_MOST_CHARACTERS_IN_A_TOKEN = 20
_MOST_ELONGATED = 4
_OPTIONAL_FILES = {
    "text": (
        *("modules.json", "config_sentence_transformers.json", "sentence_bert_config.json"),
        *("tokenizer_config.json", "tokenizer.json"),
    ),
    "image": (),
}


class Batch(NamedTuple):
    """Some of the items, by position; their vectors; and which were too long to be read whole."""

    positions: NDArray[np.intp]
    vectors: NDArray[np.float32]
    cut: NDArray[np.bool_]


@lru_cache(maxsize=3)
def load(model: Pretrained) -> "TextNetwork | ImageNetwork":
    require_extra()
    with loading(f"{model.name!r} at revision {model.revision[:12]}"), _quietly():
        if not model.in_folder:
            # Offline, these would be taken to be absent, and the model would be another one.
            for file in _OPTIONAL_FILES[model.kind]:
                hub_file(model.name, file, model.revision)
            with suppress(Exception):  # Whatever the cache lacks is downloaded below.
                return _network(model, offline=True)
        return _network(model, offline=model.in_folder)


def _network(model: Pretrained, offline: bool) -> "TextNetwork | ImageNetwork":
    if model.kind == "image":
        return ImageNetwork(model.name, _options(model, offline))
    weights = _sentence_transformer(replace(model, prompt=None, query_prompt=None), offline)
    return TextNetwork(weights, model.prompt)


def _options(model: Pretrained, offline: bool) -> dict[str, Any]:
    revision = None if model.in_folder else model.revision
    return {"revision": revision, "trust_remote_code": False, "local_files_only": offline}


@lru_cache(maxsize=1)  # Rows and queries share it.
def _sentence_transformer(model: Pretrained, offline: bool) -> Any:
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(model.name, **_options(model, offline))
    return network.float() if network.device.type == "cpu" else network  # Half is slow there.


class TextNetwork:
    def __init__(self, model: Any, prompt: str | None) -> None:
        self._model, self._prompt = model, prompt
        self._most_tokens = int(min(self._model.max_seq_length or 100_000, 100_000))
        self._tokens_in_a_batch = 1_024 if self._model.device.type == "cpu" else 16_384
        # A model that loads but cannot embed fails here, where the error is put into one line.
        self.width = len(self._model.encode(".", show_progress_bar=False))

    def batches(self, texts: Sequence[str]) -> Iterator[Batch]:
        """Embed texts of nearly equal length together, so that no time goes into padding."""
        most_characters = self._most_tokens * _MOST_CHARACTERS_IN_A_TOKEN
        for start in range(0, len(texts), _TEXTS_SORTED_TOGETHER):
            some = [
                text[:most_characters].encode(errors="replace").decode()  # No lone surrogates.
                for text in texts[start : start + _TEXTS_SORTED_TOGETHER]
            ]
            lengths = self._lengths(some)
            waiting = np.argsort(-lengths, kind="stable")
            while len(waiting):
                longest = np.clip(lengths[waiting[0]], 1, self._most_tokens)
                batch, waiting = np.split(waiting, [max(1, self._tokens_in_a_batch // longest)])
                vectors = self._model.encode(
                    [some[i] for i in batch],
                    prompt=self._prompt,
                    batch_size=len(batch),
                    show_progress_bar=False,
                )
                yield Batch(start + batch, vectors, lengths[batch] > self._most_tokens)

    def _lengths(self, texts: list[str]) -> NDArray[np.intp]:
        tokenizer = self._model.tokenizer
        if not callable(tokenizer):  # A table of word vectors, which neither pads nor cuts.
            return np.ones(len(texts), np.intp)
        lengths: list[int] = []
        for start in range(0, len(texts), 1_000):
            some = [(self._prompt or "") + text for text in texts[start : start + 1_000]]
            tokens = tokenizer(some, truncation=True, max_length=self._most_tokens + 1)
            lengths += map(len, tokens["input_ids"])
        return np.array(lengths)


class ImageNetwork:
    def __init__(self, name: str, options: dict[str, Any]) -> None:
        import torch
        from transformers import AutoImageProcessor, AutoModel

        self._processor = AutoImageProcessor.from_pretrained(name, **options)
        model, report = AutoModel.from_pretrained(
            name, output_loading_info=True, dtype=torch.float32, **options
        )
        # Weights that the files lack are drawn at random, anew at each loading.
        self._has_pooler = not any("pooler" in key for key in report["missing_keys"])
        if lacking := [key for key in report["missing_keys"] if "pooler" not in key]:
            raise ValueError(f"its files lack weights, such as {min(lacking)}")
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._model = model.to(self._device).eval()
        self.width = int(self._vectors([Image.new("RGB", (64, 64))]).shape[1])

    def batches(self, paths: Sequence[Path]) -> Iterator[Batch]:
        size = 4 if self._device == "cpu" else 32
        for start in range(0, len(paths), size):
            vectors = self._vectors([read_picture(path) for path in paths[start : start + size]])
            yield Batch(start + np.arange(len(vectors)), vectors, np.zeros(len(vectors), bool))

    def _vectors(self, pictures: list[Image.Image]) -> Any:
        import torch

        inputs = self._processor(images=list(map(_compact, pictures)), return_tensors="pt")
        with torch.inference_mode():
            return self._pooled(inputs.to(self._device)).flatten(1).cpu().numpy()

    def _pooled(self, inputs: Any) -> Any:
        # A model of both texts and images, such as CLIP, has a method for its image half.
        output = getattr(self._model, "get_image_features", self._model)(**inputs)
        if self._has_pooler and output.get("pooler_output") is not None:
            return output.pooler_output
        states = output.last_hidden_state
        return states[:, 0] if states.ndim == 3 else states.mean((2, 3))


def _compact(picture: Image.Image) -> Image.Image:
    """Stretch a thin strip, which a model would otherwise enlarge beyond all memory."""
    least = max(picture.size) // _MOST_ELONGATED
    return picture.resize((max(picture.width, least), max(picture.height, least)))


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep transformers' reports on each loading off the terminal."""
    from transformers.utils import logging

    settings: Any = logging
    level = settings.get_verbosity()
    settings.set_verbosity_error()
    previous = settings.set_tqdm_hook(_hidden_bar)
    try:
        yield
    finally:
        settings.set_verbosity(level)
        settings.set_tqdm_hook(previous)


def _hidden_bar(factory: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return factory(*args, **options | {"disable": True})
