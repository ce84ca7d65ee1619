"""What the commands say, as lines of text."""

import io
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from albl.labeling.answers import Told
from albl.labeling.project import ROW, Project
from albl.tables.kinds import Column
from albl.tables.labels import GIVEN, LABEL, PREDICTED
from albl.tables.messages import listing, printable, quoted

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
    readings += [(column.name, _reading(column)) for column in settings.columns]
    if settings.label_column:
        readings.append((settings.label_column, f"labels: {len(ledger.labels):,} imported"))
    return [
        f"Created {project.path.name} with {counted(project.size, 'row')}.",
        *_aligned(readings),
        f"Classes: {listing(list(ledger.classes)) or 'none yet'}",
    ]


def _reading(column: Column) -> str:
    if column.kind == "unused":
        return f"not a feature: {column.style}"
    if column.kind == "number" and column.style == ",":
        return "number, with a decimal comma"
    if column.kind == "date" and "%" in column.style:
        return f"date, as {column.style}"
    return column.kind


def asked(path: Path, rows: int, again: int, audit: bool) -> list[str]:
    if not rows:
        cause = "answered or pending" if audit else "answered"
        return [f"Every row is {cause}; {path.name} holds only the header."]
    purpose = " for an audit" if audit else ""
    waiting = f" ({again:,} still pending from before)" if again else ""
    return [
        f"Wrote {counted(rows, 'row')}{purpose} to {path.name}{waiting}.",
        f"Fill in {LABEL!r} (? skips a row), then run `albl tell`.",
    ]


def told(result: Told) -> list[str]:
    others = {
        "skipped": result.skipped,
        "changed": len(result.changes),
        "already known": result.known,
        "left empty": result.empty,
    }
    parts = [f"{number:,} {what}" for what, number in others.items() if number]
    lines = [", ".join([f"Saved {counted(result.labeled, 'new label')}", *parts]) + "."]
    for name, old, new in result.changes[:_MOST_CHANGES]:
        lines.append(f"  {quoted(name)} was {quoted(old)} and is now {quoted(new)}")
    if result.new_classes:
        lines.append(f"New classes: {listing(result.new_classes)}")
    return lines


def standing(status: Mapping[str, Any]) -> list[str]:
    imported = f" ({status['imported']:,} imported)" if status["imported"] else ""
    audited = open_audit(status["audit_pending"]) or accuracy(status["accuracy"])
    shares = ", ".join(f"{name} {share:.0%}" for name, share in status["experts"].items())
    return [
        f"{counted(status['rows'], 'row')}: {status['labeled']:,} labeled{imported}, "
        f"{status['pending']:,} pending, {status['skipped']:,} skipped; "
        f"budget {status['budget']:,}",
        "Classes:" if status["classes"] else "Classes: none yet",
        *_aligned([(name, f"{count:,}") for name, count in status["classes"].items()]),
        f"Experts: {shares or 'none asked yet'}",
        f"Accuracy: {audited or 'not audited; see `albl ask --audit`'}",
        f"Advice: {advice(status['stopping'])}",
    ]


def open_audit(rows: int) -> str:
    return f"An audit is open, with {counted(rows, 'row')} to go." if rows else ""


def accuracy(audited: Mapping[str, Any] | None) -> str:
    if audited is None:
        return ""
    return (
        f"{audited['estimate']:.0%} (95% interval {audited['low']:.0%} to {audited['high']:.0%}, "
        f"from {counted(audited['n'], 'audited row')})"
    )


def advice(stopping: Mapping[str, Any]) -> str:
    return f"{'You can stop' if stopping['stop'] else 'Keep going'}. {stopping['reason']}"


def exported(path: Path, sources: Counter[str]) -> list[str]:
    return [
        f"Wrote {counted(sources.total(), 'row')} to {path.name}: "
        f"{sources[GIVEN]:,} given, {sources[PREDICTED]:,} predicted."
    ]


def predicted(path: Path, rows: int) -> list[str]:
    return [f"Wrote {counted(rows, 'row')} with predicted labels to {path.name}."]


def _aligned(pairs: list[tuple[str, str]]) -> list[str]:
    width = min(40, max((len(name) for name, _ in pairs), default=0))
    return [f"  {name:{width}}  {text}" for name, text in pairs]
