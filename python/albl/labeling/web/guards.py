"""Keep other accounts of this computer, and other web sites in the same browser, from the page."""

import re
import secrets

import flask
from flask import Flask, abort, redirect, request
from werkzeug.wrappers import Response

# Any port, so that the page also works through an SSH tunnel.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(?::(\d+))?", re.IGNORECASE)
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
_NO_SECRET = "Open the whole address that `albl label` printed. It changes with every start."


def guard(app: Flask, token: str) -> None:
    """Refuse foreign hosts and origins, browsers without the secret, and forms without `token`.

    The address `/?secret=` takes the setting SECRET, or once the setting TICKET, and leaves the
    secret in a cookie. The ticket is for the browser's command line, which other accounts can see.
    """
    secret, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
    app.config.update(MAX_CONTENT_LENGTH=100_000, SECRET=secret, TICKET=ticket)

    @app.before_request
    def refuse_strangers() -> Response | None:
        host = _LOOPBACK.fullmatch(request.headers.get("Host", ""))
        if not host or request.headers.get("Origin") not in (None, f"http://{host[0]}"):
            return _refusal("This page answers only to its own address.")
        cookie = f"albl-secret-{host[2] or 80}"  # Browsers share cookies between ports.
        offered = request.args.get("secret", "")
        is_admitted = _matches(request.cookies.get(cookie, ""), secret)
        if _matches(offered, secret) or (
            _matches(offered, ticket) and app.config.pop("TICKET", "")
        ):
            is_admitted = True
        if not is_admitted:
            return _refusal("Nothing was saved. " * (request.method == "POST") + _NO_SECRET)
        if offered:
            response = redirect("/", 303)
            response.set_cookie(cookie, secret, httponly=True, samesite="Lax")
            return response
        if request.method == "POST" and request.form.get("token") != token:
            abort(403, "nothing was saved, because this tab shows another project; reload it")
        return None

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response


def _matches(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(), secret.encode())


def _refusal(message: str) -> Response:
    return Response(f"{message}\n", 403, mimetype="text/plain")
