"""The packages that only the ``label`` extra installs."""

import importlib
from types import ModuleType


def import_extra(module: str, purpose: str) -> ModuleType:
    """Import a module of the ``label`` extra, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs the extra 'label': pip install flask openpyxl pyarrow waitress rispy"
        ) from error
