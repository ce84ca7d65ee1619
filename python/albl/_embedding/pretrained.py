"""Which model, exactly: its name or folder, and its revision."""

import hashlib
import importlib.util
import json
import os
import textwrap
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

DEFAULTS = {"text": "sentence-transformers/all-MiniLM-L6-v2", "image": "facebook/dinov2-small"}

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
    """

    kind: str
    name: str
    revision: str

    @property
    def in_folder(self) -> bool:
        return os.path.isabs(self.name)

    def check_unchanged(self) -> None:
        """Refuse a folder that now holds another model. The hub is asked for the very commit."""
        if not self.in_folder:
            return
        if not os.path.isdir(self.name):
            raise ValueError(f"the model's folder {self.name!r} is gone; put it back there")
        if (found := _digest(Path(self.name))) != self.revision:
            raise ValueError(
                f"the model in {self.name!r} is now revision {found[:12]}, but the rows were "
                f"embedded by revision {self.revision[:12]}; put that one back, or start anew"
            )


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
    return Pretrained("image" if sees else "text", name, revision)


def _settings_in(folder: Path) -> Path:
    for file in ("config.json", "modules.json"):
        if (folder / file).is_file():
            return folder / file
    raise ValueError(f"the folder {str(folder)!r} holds no model: it has no config.json")


def _settings_on_hub(names: list[str]) -> tuple[str, Path]:
    from huggingface_hub import hf_hub_download

    for file in ("config.json", "modules.json"):
        for name in names:
            try:
                return name, Path(hf_hub_download(name, file))
            except Exception as error:  # The hub's client raises many kinds.
                failure = error
    raise ValueError(
        f"could not get the model {names[-1]!r} from huggingface.co: check its name and your "
        "connection, or download it elsewhere and give its folder"
    ) from failure


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*"), *folder.glob("[0-9]*/*")]):  # With numbered modules.
        if path.suffix in _MODEL_FILES and not path.name.startswith(".") and path.is_file():
            status = path.stat()
            digest.update(
                _file_digest(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
            )
    return digest.hexdigest()[:40]


@lru_cache(maxsize=256)
def _file_digest(path: Path, stamp: tuple[int, ...]) -> bytes:
    """Each prediction checks the folder, so a file is read again only if its stamp has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
