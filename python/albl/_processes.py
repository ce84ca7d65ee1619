"""Name this process so that another can tell later whether it still runs."""

import os
import socket
import zlib

import psutil

NAME = r"[0-9a-f]{8}-\d{1,9}"


def this_process() -> str:
    return f"{_this_computer()}-{os.getpid()}"


def is_running(process: str) -> bool | None:
    """Tell whether a process runs, or return None if it is another computer's."""
    computer, number = process.split("-")[:2]
    if computer != _this_computer():
        return None
    try:
        return bool(psutil.Process(int(number)).status() != psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.AccessDenied)


def _this_computer() -> str:
    return f"{zlib.crc32(socket.gethostname().encode()):08x}"
