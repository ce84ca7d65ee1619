"""Stand-ins for pretrained models, so that most tests of embedding need no PyTorch."""

import importlib.util
import json
import zlib

import numpy as np
import pytest
from PIL import Image

from albl._embedding import networks, pretrained
from albl._embedding.pictures import read_picture

needs_models = pytest.mark.skipif(
    importlib.util.find_spec("sentence_transformers") is None,
    reason="runs a pretrained model, which needs the extra 'embed'",
)

# The stand-in knows that the words of a line mean the same, which TF-IDF cannot know.
SYNONYMS = {
    "animal": ["dog", "cat", "horse", "sheep", "otter", "wolf", "mouse", "yak"],
    "food": ["bread", "soup", "rice", "cheese", "plum", "cake", "fig", "jam"],
    "tool": ["hammer", "saw", "drill", "pliers", "axe", "file", "vice", "awl"],
}
_MEANINGS = {word: topic for topic, words in SYNONYMS.items() for word in words}
_MOST_WORDS = 30


def _word_vector(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=StandIn.width)


class StandIn:
    """Embeds a text as the sum of its words, and a picture as its colours."""

    width = 48

    def __init__(self):
        self.embedded = []
        self.interrupt_after = None

    def batches(self, items):
        for position, item in enumerate(items):
            if len(self.embedded) == self.interrupt_after:
                raise KeyboardInterrupt
            cut = isinstance(item, str) and len(item.split()) > _MOST_WORDS
            vector = self._vector(item)
            self.embedded.append(item)
            yield networks.Batch(np.array([position]), vector[None], np.array([cut]))

    def _vector(self, item):
        if not isinstance(item, str):
            return np.asarray(read_picture(item).resize((4, 4))).ravel() + 1.0
        words = item.lower().split()[:_MOST_WORDS]
        return sum(2 * _word_vector(_MEANINGS.get(w, w)) + _word_vector(w) for w in words)


def install_stand_in(monkeypatch, folder):
    """Make `embed=True` mean the stand-in, whose folders are `text` and `image` in `folder`."""
    network = StandIn()
    for kind, settings in (("text", {}), ("image", {"image_size": 4})):
        (folder / kind).mkdir(parents=True)
        (folder / kind / "config.json").write_text(json.dumps(settings))
        monkeypatch.setitem(pretrained.DEFAULTS, kind, str(folder / kind))
    network.folder = folder
    monkeypatch.setattr(pretrained, "require_extra", lambda: None)
    monkeypatch.setattr(networks, "load", lambda model: network)
    return network


def topic_texts(count, seed=0):
    """Return texts, each with two words of its topic among others, and their topics."""
    rng = np.random.default_rng(seed)
    topics = rng.choice(list(SYNONYMS), count).tolist()
    texts = [
        " ".join([*rng.choice(SYNONYMS[topic], 2), *(f"w{n}" for n in rng.integers(500, size=3))])
        for topic in topics
    ]
    return texts, np.array(topics)


def pictures(folder, count):
    """Write reddish, greenish and bluish pictures, and return their paths and classes."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, paths = np.random.default_rng(0), [folder / f"{n}.png" for n in range(count)]
    for number, path in enumerate(paths):
        pixels = rng.integers(100, size=(8, 8, 3)) + 150 * np.eye(3, dtype=int)[number % 3]
        Image.fromarray(pixels.astype(np.uint8)).save(path)
    return paths, np.arange(count) % 3
