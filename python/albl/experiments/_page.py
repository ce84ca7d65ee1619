"""One self-contained HTML page of text, tables and figures. All text is escaped."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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

    @contextmanager
    def section(self, heading: str, folded: bool) -> Iterator[None]:
        self._parts.append(f"<details{' open' * (not folded)}><summary>")
        self.heading(heading)
        self._parts.append("</summary>")
        yield
        self._parts.append("</details>")

    def answer(self, text: str) -> None:
        self._parts.append(f'<p class="answer">{escape(text)}</p>')

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(self, table: pd.DataFrame, caption: str = "") -> None:
        with pd.option_context("display.max_colwidth", None):
            cells = table.to_html(index=False, border=0, na_rep="-", justify="unset")
        self._figure(cells, caption)

    def tables_side_by_side(self, tables: dict[str, pd.DataFrame]) -> None:
        self._parts.append('<div class="beside">')
        for caption, table in tables.items():
            self.table(table, caption)
        self._parts.append("</div>")

    def cards(self, table: pd.DataFrame, caption: str = "") -> None:
        """Add a table whose lines become cards on a narrow screen, each cell under its name."""
        head = "".join(f"<th>{escape(name)}</th>" for name in table)
        lines = "\n".join(
            "<tr>"
            + "".join(f'<td data-name="{escape(name)}">{escape(cell)}</td>' for name, cell in line)
            + "</tr>"
            for line in (line.items() for line in table.fillna("-").astype(str).to_dict("records"))
        )
        cells = f'<table class="cards"><thead><tr>{head}</tr></thead><tbody>{lines}</tbody></table>'
        self._figure(cells, caption)

    def definitions(self, terms: Mapping[str, str]) -> None:
        lines = (f"<dt>{escape(term)}</dt><dd>{escape(text)}</dd>" for term, text in terms.items())
        self._parts.append(f"<dl>{''.join(lines)}</dl>")

    def figures(self, pngs: Mapping[str, bytes]) -> None:
        """Add pictures, each under its alt text. They stand side by side where there is room."""
        encoded = {escape(alt): base64.b64encode(png).decode() for alt, png in pngs.items()}
        images = (f'<img src="data:image/png;base64,{x}" alt="{a}">' for a, x in encoded.items())
        self._figure("".join(images))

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

    def _figure(self, content: str, caption: str = "") -> None:
        caption = f"<figcaption>{escape(caption)}</figcaption>" if caption else ""
        self._parts.append(f"<figure>{caption}{content}</figure>")
