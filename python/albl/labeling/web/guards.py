"""Keep other web sites, open in the same browser, away from the page."""

import re

from flask import Flask, Response, abort, request

# Any port, so that the page also works through an SSH tunnel.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, token: str) -> None:
    """Refuse foreign hosts and origins, and forms that do not carry `token`."""
    app.config["MAX_CONTENT_LENGTH"] = 100_000

    @app.before_request
    def refuse_strangers() -> Response | None:
        host = request.headers.get("Host", "")
        own = f"http://{host}"
        if not _LOOPBACK.fullmatch(host) or request.headers.get("Origin", own) != own:
            return Response(
                "This page answers only to its own address.\n", 403, mimetype="text/plain"
            )
        if request.method == "POST" and request.form.get("token") != token:
            abort(403, "nothing was saved, because this tab shows another project; reload it")
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
