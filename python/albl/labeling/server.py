"""Serve the labeling page on this computer."""

import logging
import os
import socket
import sys
import threading
import webbrowser
from contextlib import closing

from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project
from albl.labeling.wording import show
from albl.tables.extra import import_extra

_HOST = "127.0.0.1"
_USUAL_PORT = 8765


def serve(project: Project, port: int | None = None, *, browser: bool = True) -> None:
    """Serve until interrupted. Without a port, take the usual one if it is free, or else any."""
    import_extra("flask", "The labeling page")
    waitress = import_extra("waitress", "The labeling page")
    from albl.labeling.web import create_app

    with _listener(port) as listener, closing(Lookahead(project)) as lookahead:
        app = create_app(project, lookahead)
        server = waitress.create_server(app, sockets=[listener])
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        # A request takes the GIL back from the refit dozens of times, each after this long.
        sys.setswitchinterval(0.0005)
        address = f"http://{_HOST}:{listener.getsockname()[1]}/?secret="
        what = project.path.name + (f" as {project.by}" if project.by else "")
        secret, ticket = app.config["SECRET"], app.config["TICKET"]
        show([f"Labeling {what} at {address}{secret}", "Every answer is saved. Ctrl-C stops."])
        if browser:
            threading.Thread(target=webbrowser.open, args=[address + ticket], daemon=True).start()
        server.run()


def _listener(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_HOST, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((_HOST, 0))
        cause = os.strerror(error.errno or 0)
        raise OSError(f"cannot listen on port {port}: {cause}; choose another --port") from None
