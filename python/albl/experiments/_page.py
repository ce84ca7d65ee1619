"""One self-contained HTML page of text, tables and figures. All text is escaped."""

import base64
from html import escape
from importlib import resources
from pathlib import Path
from string import Template

import pandas as pd

import albl
from albl._files import replacing


class Page:
    def __init__(self, title: str) -> None:
        self._title = title
        self._parts: list[str] = []

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(self, table: pd.DataFrame, caption: str = "") -> None:
        caption = f"<figcaption>{escape(caption)}</figcaption>" if caption else ""
        with pd.option_context("display.max_colwidth", None):
            cells = table.to_html(index=False, border=0, na_rep="-", justify="unset")
        self._parts.append(f"<figure>{caption}{cells}</figure>")

    def tables_side_by_side(self, tables: dict[str, pd.DataFrame]) -> None:
        self._parts.append('<div class="beside">')
        for caption, table in tables.items():
            self.table(table, caption)
        self._parts.append("</div>")

    def figure(self, png: bytes, description: str) -> None:
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        self._parts.append(f'<figure><img src="{source}" alt="{escape(description)}"></figure>')

    def failures(self, failures: pd.DataFrame | None) -> None:
        if failures is not None:
            self.heading("Failed runs")
            self.text("These runs are left out of the results. The traceback is the first one's.")
            self.table(failures.drop(columns="traceback"))
            self._parts.append(f"<pre>{escape(failures['traceback'].iloc[0])}</pre>")

    def write(self, path: Path) -> None:
        template = (resources.files("albl.experiments") / "page.html").read_text(encoding="utf-8")
        page = Template(template).substitute(
            title=escape(self._title), body="\n".join(self._parts), version=albl.__version__
        )
        with replacing(path) as partial:
            partial.write_text(page, encoding="utf-8")
