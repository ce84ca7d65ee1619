"""Which model, exactly: its name or folder, and its revision."""

import hashlib
import importlib.util
import json
import os
import textwrap
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Self

from albl._embedding.pictures import files_within

DEFAULTS = {"text": "sentence-transformers/all-MiniLM-L6-v2", "image": "facebook/dinov2-small"}

_PROMPTS = "config_sentence_transformers.json"
_MODEL_FILES = {".bin", ".json", ".model", ".safetensors", ".txt"}
_IMAGE_SETTINGS = {"image_size", "num_channels", "patch_size", "vision_config", "pretrained_cfg"}

Choice = bool | str | os.PathLike[str]


@dataclass(frozen=True)
class Pretrained:
    """A model that gives the same vectors whenever it is loaded.

    Attributes
    ----------
    kind
        What it embeds: "text" or "image".
    name
        Its name on the hub, or the absolute path of its folder.
    revision
        The hub's commit, or a digest of the folder's files.
    prompt, query_prompt
        What goes before a row's text, and before a search or a class's description. They are None
        if the model declares neither, and in whatever was stored before albl used them.
    """

    kind: str
    name: str
    revision: str
    prompt: str | None = None
    query_prompt: str | None = None

    @property
    def for_queries(self) -> Self:
        return replace(self, prompt=self.query_prompt)

    @property
    def in_folder(self) -> bool:
        return os.path.isabs(self.name)

    def checked_revision(self) -> str:
        """Refuse a folder that now holds another model. The hub is asked for the very commit."""
        if not self.in_folder:
            return self.revision
        if not os.path.isdir(self.name):
            raise ValueError(f"the model's folder {self.name!r} is gone; put it back there")
        found = _digest(folder := Path(self.name))
        if found != self.revision and _first_digest(folder) != self.revision:
            raise ValueError(
                f"the model in {self.name!r} is now revision {found[:12]}, but the rows were "
                f"embedded by revision {self.revision[:12]}; put that one back, or start anew"
            )
        return found


def choose(embed: Choice, kinds: Collection[str]) -> dict[str, Pretrained]:
    """Return a model for each of `kinds`: the named one where it fits, and else the default."""
    chosen = {}
    if embed is not True:
        if not isinstance(embed, str | os.PathLike) or not os.fspath(embed):
            raise ValueError(f"embed must be True, or a model's name or folder, not {embed!r}")
        model = _find(embed)
        if model.kind not in kinds:
            raise ValueError(
                f"{os.fspath(embed)!r} is a model for {model.kind}s, but the rows hold none"
            )
        chosen[model.kind] = model
    return {kind: chosen.get(kind) or _find(DEFAULTS[kind]) for kind in kinds}


def require_extra() -> None:
    if importlib.util.find_spec("sentence_transformers") is None:
        raise ImportError(
            "embedding needs the extra 'embed': in albl's folder, run pip install \".[embed]\""
        )


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn whatever keeps a model from loading into one line."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # The libraries raise many kinds, with pages of advice.
        if "trust_remote_code" in str(error):
            cause = "it needs to run code of its own, which albl never allows; choose another"
        else:
            cause = textwrap.shorten(str(error), 200) or type(error).__name__
        raise ValueError(f"could not load the model {name}: {cause}") from error


def _find(given: str | os.PathLike[str]) -> Pretrained:
    require_extra()
    name = os.fspath(given)
    folder = Path(name).expanduser()
    if folder.is_dir():
        settings = _settings_in(folder)
        name, revision = str(folder.resolve()), _digest(folder)
    elif not isinstance(given, str) or name.startswith((".", "~")) or folder.is_absolute():
        raise ValueError(f"there is no folder {name!r} to load a model from")
    else:
        # As in sentence-transformers, its own models may go without their publisher's name.
        name, settings = _settings_on_hub(
            [name] if "/" in name else [f"sentence-transformers/{name}", name]
        )
        revision = settings.parent.name
    with loading(repr(name)):
        sees = any(key in json.loads(settings.read_bytes()) for key in _IMAGE_SETTINGS)
        if sees:
            return Pretrained("image", name, revision)
        file = folder / _PROMPTS if folder.is_dir() else hub_file(name, _PROMPTS, revision)
        return Pretrained("text", name, revision, *_prompts(file))


def _prompts(file: Path | None) -> tuple[str, ...]:
    """Return the prompts for documents and for queries, if the model declares either."""
    settings = json.loads(file.read_bytes()) if file and file.is_file() else {}
    declared = settings.get("prompts") or {}
    found = tuple(
        next(filter(None, map(declared.get, names)), "")
        for names in (("document", "passage", "corpus"), ("query",))
    )
    return found if any(found) else ()


def hub_file(name: str, file: str, revision: str | None = None) -> Path | None:
    """Return a model's file, or None if it has none. The hub is asked only what the cache lacks."""
    import huggingface_hub as hub

    if (cached := hub.try_to_load_from_cache(name, file, revision=revision)) is not None:
        return Path(cached) if isinstance(cached, str) else None
    try:  # A download would keep trying for half a minute if there is no network.
        exists = hub.file_exists(name, file, revision=revision)
    except Exception:  # The hub's client raises many kinds.
        exists = False
    return Path(hub.hf_hub_download(name, file, revision=revision)) if exists else None


def _settings_in(folder: Path) -> Path:
    for file in ("config.json", "modules.json"):
        if (folder / file).is_file():
            return folder / file
    raise ValueError(f"the folder {str(folder)!r} holds no model: it has no config.json")


def _settings_on_hub(names: list[str]) -> tuple[str, Path]:
    for file, name in product(("config.json", "modules.json"), names):
        with loading(repr(name)):
            if found := hub_file(name, file):
                return name, found
    raise ValueError(
        f"could not get the model {names[-1]!r} from huggingface.co: check its name and your "
        "connection, or download it elsewhere and give its folder"
    )


def _digest(folder: Path) -> str:
    files = [(name, _stamped_digest(folder / name)) for name in files_within(folder)]
    return hashlib.sha256(ascii(files).encode()).hexdigest()[:40]


def _first_digest(folder: Path) -> str:
    """Return the revision that release 0.2.0 stored, which misses named subfolders."""
    paths = sorted([*folder.glob("*"), *folder.glob("[0-9]*/*")])
    known = (path for path in paths if path.suffix in _MODEL_FILES and path.name[0] != ".")
    return hashlib.sha256(b"".join(map(_stamped_digest, known))).hexdigest()[:40]


def _stamped_digest(path: Path) -> bytes:
    if not path.is_file():
        return b""
    status = path.stat()
    return _file_digest(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=256)
def _file_digest(path: Path, stamp: tuple[int, ...]) -> bytes:
    """Each prediction checks the folder, so a file is read again only if its stamp has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
