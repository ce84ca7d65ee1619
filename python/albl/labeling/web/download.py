"""Offer what `albl export` writes as a download."""

import io
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from flask import Flask, Response, send_file

from albl.labeling.records import has_records
from albl.labeling.results import export
from albl.labeling.web.site import Site


def register(app: Flask, site: Site) -> None:
    project = site.project
    name = f"{project.path.stem}-labelled"
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    command = ["albl", "export", str(project.path.absolute()), "-o", f"{name}.csv"]
    sort = bool(project.settings.find or project.settings.best)
    app.jinja_env.globals["export_command"] = join(command + ["--sort"] * sort)
    names = {column.name.lower() for column in project.settings.columns}
    # Up to format 2 a project kept no records, so its columns must tell.
    looks_so = "type_of_reference" in names or {"title", "abstract"} <= names
    app.jinja_env.globals["has_references"] = looks_so or has_records(project)

    @app.get("/export.<any(csv, xlsx, ris):suffix>")
    def download(suffix: str) -> Response:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{name}.{suffix}")
            site.lookahead.run(lambda model: export(project, path, sort=sort, model=model))
            data = io.BytesIO(path.read_bytes())
        return send_file(data, as_attachment=True, download_name=path.name)
