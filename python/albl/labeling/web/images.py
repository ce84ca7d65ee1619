"""The project's thumbnails. They come from its file: no request ever names a path."""

from flask import Flask, Response, abort

from albl.labeling.embedded import image_columns, stored_thumbnail
from albl.labeling.web.site import Site


def register(app: Flask, site: Site) -> None:
    names = image_columns(site.project.settings.columns)
    app.jinja_env.globals["image_columns"] = names

    @app.get("/images/<int:row>/<int:column>")
    def image(row: int, column: int) -> Response:
        jpeg = column < len(names) and stored_thumbnail(
            site.project, site.checked(row), names[column]
        )
        if not jpeg:
            abort(404, "this project has no such image")
        return Response(jpeg, mimetype="image/jpeg")
