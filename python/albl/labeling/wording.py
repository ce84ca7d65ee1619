"""What the commands say, as lines of text."""

import io
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from albl._embedding.pretrained import Pretrained
from albl._messages import listing, printable, quoted
from albl.labeling import label_studio
from albl.labeling.embedded import embedding_of
from albl.labeling.project import ROW, Project
from albl.labeling.suggestions import stored_sources
from albl.labeling.tasks import Task
from albl.tables.dates import DAY_FIRST, MONTH_FIRST
from albl.tables.kinds import Column
from albl.tables.labels import GIVEN, LABEL, PREDICTED

if TYPE_CHECKING:  # No command should load another's modules.
    from albl.labeling.additions import Added
    from albl.labeling.entries import Entry
    from albl.labeling.holds import Holding
    from albl.labeling.questions import Asked
    from albl.labeling.renaming import Renaming
    from albl.labeling.suggesting import Suggested
    from albl.labeling.telling import Told

_MOST_CHANGES = 20


def show(lines: Iterable[str]) -> None:
    """Print lines, with nothing in them that a terminal would obey."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print("\n".join(map(printable, lines)), flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def created(project: Project) -> list[str]:
    settings, ledger = project.settings, project.ledger()
    readings = [] if settings.id_column else [(ROW, "id: the row's position, from 0")]
    models = embedding_of(project).models
    readings += [(column.name, _reading(column, models)) for column in settings.columns]
    if settings.label_column:
        readings.append((settings.label_column, f"labels: {len(ledger.labels):,} imported"))
    for name, source in stored_sources(project, ledger, project.size).items():
        readings.append((name, f"suggestions: {source.rows:,} taken; not a feature"))
    return [
        f"Created {project.path.name} with {counted(project.size, 'row')}.",
        *aligned(readings),
        _on_labels(project),
        *_on_finding(project),
        *_on_embedding(project),
    ]


def _on_labels(project: Project) -> str:
    task, best = project.task, project.settings.best
    if task.is_numeric:
        return f"The aim is to find the {best}est number." if best else "The labels are numbers."
    return f"{task.nouns.capitalize()}: {listing(list(project.ledger().classes)) or 'none yet'}"


def _on_finding(project: Project) -> list[str]:
    settings = project.settings
    if not settings.find:
        return []
    lines = [f"The aim is to find {100 * settings.recall:g}% of the {quoted(settings.find)} rows."]
    has_text = any(column.kind == "text" for column in settings.columns)
    ledger = project.ledger()
    if has_text and not (ledger.classes[settings.find] or ledger.sources):
        lines.append("To find the first, search on the page or with `albl ask --search WORDS`.")
    return lines


def _on_embedding(project: Project) -> list[str]:
    embedding, columns, nouns = embedding_of(project), project.settings.columns, project.task.nouns
    if embedding.descriptions:
        return [f"The {nouns}' names and descriptions give a model before the first label."]
    if "text" not in embedding.models and any(column.kind == "text" for column in columns):
        return ["Tip: with --embed, a pretrained model reads the text, which saves labels."]
    return []


def _reading(column: Column, models: Mapping[str, Pretrained]) -> str:
    if model := models.get(column.kind):
        return f"{column.kind}, embedded by {model.name} (revision {model.revision[:12]})"
    if column.kind == "vector":
        return f"vector of {column.style} numbers"
    if column.kind == "unused":
        return f"not a feature: {column.style}"
    if column.kind == "number":
        mark, _, unit = column.style.partition("¤")
        return "number" + f", in {unit}" * bool(unit) + ", with a decimal comma" * (mark == ",")
    if column.kind == "date" and column.style in (DAY_FIRST, MONTH_FIRST):
        return f"date, {column.style}"
    return column.kind


def asked(task: Task, path: Path, result: "Asked") -> list[str]:
    if not result.rows:
        cause = "answered, or pending for someone else" if result.held else "answered"
        return [f"Every row is {cause}; {path.name} holds no row.", *held(result.held)]
    waiting = f" ({result.again:,} still pending from before)" if result.again else ""
    return [
        f"Wrote {counted(result.rows, 'row')} to {path.name}{waiting}.",
        _next_step(path, f"({task.how_to_answer})"),
    ]


def asked_for_audit(task: Task, path: Path, result: "Asked") -> list[str]:
    if not result.rows:
        return [f"Every row has a label; {path.name} holds no row."]
    purpose = "of the audit that is open" if result.again else "for an audit"
    return [
        f"Wrote {counted(result.rows, 'row')} {purpose} to {path.name}.",
        *taken(result.taken),
        _next_step(path, f"({task.how_to_answer})"),
    ]


def taken(rows: Mapping[str, int]) -> list[str]:
    parts = [f"{counted(number, 'row')} from {person(name)}" for name, number in rows.items()]
    return [f"That takes {' and '.join(parts)}, whose answers still count."] if parts else []


def cancelling(done: int, left: int) -> str:
    result = f"Its result will rest on the {counted(done, 'label')} that it has"
    return (
        f"The audit has {counted(left, 'row')} to go, whoever holds them. "
        f"{result if done else 'It has no label yet, so it will leave no result'}."
    )


def held(holdings: Sequence["Holding"]) -> list[str]:
    lines = [f"  {holding(one)}" for one in holdings]
    return ["Held rows (`albl ask --take-over NAME` frees them):", *lines] if lines else []


def holding(one: "Holding") -> str:
    place = "on the page" if one.origin == "page" else f"in {one.file or 'a file'}"
    purpose = f" ({one.in_review:,} for review)" if one.in_review else ""
    since = f", since {one.since}" if one.origin == "file" else ""
    return f"{person(one.person)}: {counted(one.rows, 'row')} {place}{purpose}{since}"


def person(name: str) -> str:
    return name or "someone without a name"


def class_changes(entries: Iterable["Entry"]) -> str:
    return ", ".join(
        f"{quoted(entry.label)} "
        + (f"became {quoted(entry.detail)}" if entry.action == "rename" else "was removed")
        for entry in entries
    )


def searched(task: Task, path: Path, rows: int, text: str) -> list[str]:
    if not rows:
        return [f"No row without an answer matches {quoted(text)}; {path.name} holds no row."]
    return [
        f"Wrote {counted(rows, 'matching row')} to {path.name}.",
        _next_step(path, f"({task.how_to_answer})"),
    ]


def asked_for_review(path: Path, result: "Asked") -> list[str]:
    if not result.rows:
        return [f"There is nothing to review; {path.name} holds no row.", *held(result.held)]
    return [
        f"Wrote {counted(result.rows, 'row')} to review to {path.name}.",
        _next_step(path, "(the same label confirms a row)"),
    ]


def _next_step(path: Path, hint: str) -> str:
    if path.suffix.lower() == label_studio.SUFFIX:
        return (
            f"Import it into Label Studio, with {label_studio.config_path(path).name} as the "
            "labeling interface. Then export as JSON, and run `albl tell`."
        )
    return f"Fill in {LABEL!r} {hint}, then run `albl tell`."


def told(task: Task, result: "Told") -> list[str]:
    others = {
        "skipped": result.skipped,
        "changed": len(result.changes),
        "confirmed": result.confirmed,
        "already known": result.known,
        "left empty": result.empty,
    }
    parts = [f"{number:,} {what}" for what, number in others.items() if number]
    lines = [", ".join([f"Saved {counted(result.labeled, 'new label')}", *parts]) + "."]
    for name, old, new in result.changes[:_MOST_CHANGES]:
        lines.append(f"  {quoted(name)} was {quoted(old)} and is now {quoted(new)}")
    if result.kept:
        lines.append(
            f"Kept the label of {counted(result.kept, 'row')}: a skip removes none, and a "
            "confirmation does not undo a later correction."
        )
    if result.new_classes:
        lines.append(f"New {task.nouns}: {listing(result.new_classes)}")
    return lines + disagreements(result.disagreements)


def suggested(result: "Suggested") -> str:
    kinds = "changed", "withdrawn", "unchanged", "left out", "empty"
    parts = [f"{result.rows[kind]:,} {kind}" for kind in kinds if result.rows[kind]]
    column = f", from column {quoted(result.column)}" * (result.column != result.source)
    counts = ", ".join([counted(result.rows["new"], "new suggestion"), *parts])
    return f"Source {quoted(result.source)}{column}: {counts}."


def disagreements(rows: int) -> list[str]:
    where = "see Review on the page, or `albl ask --suspects`"
    return [f"People disagree on {counted(rows, 'row')}; {where}."] if rows else []


def added(result: "Added") -> list[str]:
    labels = f" with {counted(result.labels, 'label')}" if result.labels else ""
    known = f", and left out {result.known:,} already known" if result.known else ""
    return [
        f"Added {counted(result.rows, 'row')}{labels}{known}. "
        f"The project has {counted(result.total, 'row')}."
    ]


def renamed(renaming: "Renaming") -> list[str]:
    old, new, rows = quoted(renaming.old), quoted(renaming.new), counted(renaming.rows, "row")
    lines = [f"Merged {old} into {new}" if renaming.merges else f"Renamed {old} to {new}"]
    lines[0] += f" ({rows})."
    if renaming.twin:
        lines.append(f"It looks like {quoted(renaming.twin)}; rename it to that to merge them.")
    return lines


def exported(path: Path, sources: Counter[str]) -> list[str]:
    return [
        f"Wrote {counted(sources.total(), 'row')} to {path.name}: "
        f"{sources[GIVEN]:,} given, {sources[PREDICTED]:,} predicted."
    ]


def predicted(path: Path, rows: int) -> list[str]:
    return [f"Wrote {counted(rows, 'row')} with predicted labels to {path.name}."]


def aligned(pairs: list[tuple[str, str]]) -> list[str]:
    width = min(40, max((len(name) for name, _ in pairs), default=0))
    return [f"  {name:{width}}  {text}" for name, text in pairs]
