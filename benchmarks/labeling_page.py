"""Run the labeling page and talk to it. For the benchmarks and the tests."""

import re
import subprocess
import sys
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ALBL = [sys.executable, "-m", "albl"]
_DIRECT = urllib.request.build_opener(
    urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
)


@contextmanager
def serving(project: Path, port: int = 0) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """Run `albl label`, and yield its process and secret address. It ends by SIGKILL."""
    command = [*ALBL, "label", str(project), "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.kill()


def fetch(address: str, **form: object) -> str:
    data = urllib.parse.urlencode(form).encode() if form else None
    with _DIRECT.open(address, data, timeout=60) as response:
        return str(response.read().decode())


def field(page: str, name: str) -> str:
    return re.findall(rf'name="{name}" value="([^"]*)"', page)[0]
