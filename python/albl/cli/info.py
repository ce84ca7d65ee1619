"""Show the version, the CPU variant in use and the number of threads."""

import argparse

import albl


def configure(parser: argparse.ArgumentParser) -> None:
    """This command takes no arguments."""


def run(args: argparse.Namespace) -> int:
    import platform
    from importlib import metadata

    from albl.backends import native
    from albl.backends.threads import thread_count

    print(f"albl {albl.__version__}")
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    print(", ".join(f"{name} {metadata.version(name)}" for name in ("numpy", "scikit-learn")))
    print(f"threads: {thread_count(None)}")
    print(f"CPU variant: {native.variant()}")
    return 0
