"""What the commands say, as lines of text."""

import io
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from albl._embedding.pretrained import Pretrained
from albl.labeling import label_studio
from albl.labeling.embedded import embedding_of
from albl.labeling.project import ROW, Project
from albl.tables.dates import DAY_FIRST, MONTH_FIRST
from albl.tables.kinds import Column
from albl.tables.labels import GIVEN, LABEL, PREDICTED
from albl.tables.messages import listing, printable, quoted

if TYPE_CHECKING:  # No command should load another's modules.
    from albl.labeling.additions import Added
    from albl.labeling.questions import Asked
    from albl.labeling.renaming import Renaming
    from albl.labeling.telling import Told

CONFIDENCE_HEADS = ("Confidence", "Kept", "Right")
CLASS_HEADS = ("Class", "Precision", "Recall")
MOST_AUDITS = 5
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
    return [
        f"Created {project.path.name} with {counted(project.size, 'row')}.",
        *_aligned(readings),
        f"Classes: {listing(list(ledger.classes)) or 'none yet'}",
        *_on_finding(project),
        *_on_embedding(project),
    ]


def _on_finding(project: Project) -> list[str]:
    settings = project.settings
    if not settings.find:
        return []
    lines = [f"The aim is to find {100 * settings.recall:g}% of the {quoted(settings.find)} rows."]
    has_text = any(column.kind == "text" for column in settings.columns)
    if has_text and not project.ledger().classes[settings.find]:
        lines.append("To find the first, search on the page or with `albl ask --search WORDS`.")
    return lines


def _on_embedding(project: Project) -> list[str]:
    embedding, columns = embedding_of(project), project.settings.columns
    if embedding.descriptions:
        return ["The classes' names and descriptions give a model before the first label."]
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


def asked(path: Path, result: "Asked", audit: bool) -> list[str]:
    held = ", ".join(f"{rows:,} for {name or 'no name'}" for name, rows in result.held.items())
    if not result.rows:
        if audit:
            return [f"Every row has a label, or is in the open audit; {path.name} holds no row."]
        cause = f"answered, or pending for someone else ({held})" if held else "answered"
        return [f"Every row is {cause}; {path.name} holds no row."]
    purpose = " for an audit" if audit else ""
    waiting = f" ({result.again:,} still pending from before)" if result.again else ""
    return [
        f"Wrote {counted(result.rows, 'row')}{purpose} to {path.name}{waiting}.",
        _next_step(path, "(? skips a row)"),
    ]


def searched(path: Path, rows: int, text: str) -> list[str]:
    if not rows:
        return [f"No row without an answer matches {quoted(text)}; {path.name} holds no row."]
    return [
        f"Wrote {counted(rows, 'matching row')} to {path.name}.",
        _next_step(path, "(? skips a row)"),
    ]


def asked_for_review(path: Path, rows: int) -> list[str]:
    if not rows:
        return [f"There is nothing to review; {path.name} holds no row."]
    return [
        f"Wrote {counted(rows, 'row')} to review to {path.name}.",
        _next_step(path, "(the same label confirms a row)"),
    ]


def _next_step(path: Path, hint: str) -> str:
    if path.suffix.lower() == label_studio.SUFFIX:
        return (
            f"Import it into Label Studio, with {label_studio.config_path(path).name} as the "
            "labeling interface. Then export as JSON, and run `albl tell`."
        )
    return f"Fill in {LABEL!r} {hint}, then run `albl tell`."


def told(result: "Told") -> list[str]:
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
    if result.new_classes:
        lines.append(f"New classes: {listing(result.new_classes)}")
    return lines + _disagreements(result.disagreements)


def _disagreements(rows: int) -> list[str]:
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


def standing(status: Mapping[str, Any]) -> list[str]:
    imported = f" ({status['imported']:,} imported)" if status["imported"] else ""
    people = [
        (name, f"{counts['answered']:,} answered, {counts['pending']:,} pending")
        for name, counts in status["people"].items()
    ]
    find = status["find"]
    budget = "" if find else f"; budget {status['budget']:,}"
    shares = ", ".join(f"{name} {share:.0%}" for name, share in status["experts"].items())
    return [
        f"{counted(status['rows'], 'row')}: {status['labeled']:,} labeled{imported}, "
        f"{status['pending']:,} pending, {status['skipped']:,} skipped{budget}",
        "Classes:" if status["classes"] else "Classes: none yet",
        *_aligned([(name, f"{count:,}") for name, count in status["classes"].items()]),
        *(["People:", *_aligned(people)] if people else []),
        *_disagreements(status["disagreements"]),
        _found(find) if find else f"Experts: {shares or 'none asked yet'}",
        *_audits(status),
        f"Advice: {advice(status['stopping'])}",
    ]


def _found(find: Mapping[str, Any]) -> str:
    since = since_last(find["found"], find["since_last"])
    return f"Found: {find['found']:,} {quoted(find['label'])}; {since}"


def since_last(found: int, rows: int) -> str:
    return f"{counted(rows, 'row')} {'since the last find' if found else 'read so far'}"


def _audits(status: Mapping[str, Any]) -> list[str]:
    audited, waiting = status["accuracy"], open_audit(status["audit_pending"])
    if not audited:
        return [f"Accuracy: {waiting or 'not audited; see `albl ask --audit`'}"]
    lines = [f"Accuracy: {accuracy(audited)}", f"  {audit_age(audited)}"]
    by_class = [CLASS_HEADS, *class_table(audited)]
    widths = [min(40, max(map(len, column))) for column in zip(*by_class, strict=True)]
    lines += ["  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in by_class]
    lines += [f"  {warning}" for warning in [too_few(audited)] if warning]
    if table := confidence_table(audited):
        lines += ["  If rows below a confidence go to a person:"]
        lines += ["    {:>10}  {:>4}  {}".format(*line) for line in [CONFIDENCE_HEADS, *table]]
    lines += [f"  Earlier: {earlier_audit(one)}" for one in status["earlier_audits"][:MOST_AUDITS]]
    return [*lines, f"  {waiting} `albl ask --cancel-audit` gives it up."] if waiting else lines


def open_audit(rows: int) -> str:
    return f"An audit is open, with {counted(rows, 'row')} to go." if rows else ""


def accuracy(audited: Mapping[str, Any]) -> str:
    return (
        f"{audited['estimate']:.0%} (95% interval {audited['low']:.0%} to {audited['high']:.0%}, "
        f"from {counted(audited['n'], 'audited row')})"
    )


def _when(audited: Mapping[str, Any]) -> str:
    day = f"on {audited['date']}, " if audited["date"] else ""
    return f"{day}at {counted(audited['labels'], 'label')}"


def earlier_audit(audited: Mapping[str, Any]) -> str:
    return f"{accuracy(audited)} {_when(audited)}"


def audit_age(audited: Mapping[str, Any]) -> str:
    changes = {"more label": audited["labels_since"], "added row": audited["added"]}
    since = " and ".join(counted(number, noun) for noun, number in changes.items() if number)
    taken = f"Taken {_when(audited)}." + (f" Since then: {since}." if since else "")
    if not audited["repeat_after"]:
        return f"{taken} It is out of date: repeat it."
    return f"{taken} Repeat it after {counted(audited['repeat_after'], 'more label')}."


def class_table(audited: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    return [
        (one["label"], _share(one["precision"]), _share(one["recall"]))
        for one in audited["by_class"]
    ]


def _share(share: Mapping[str, Any]) -> str:
    if not share["n"]:
        return "no row"
    counts = f"{share['right']:,} of {share['n']:,}"
    value = "too few" if share["too_few"] else f"{share['estimate']:.0%}"
    return f"{value} ({counts}; {share['low']:.0%} to {share['high']:.0%})"


def too_few(audited: Mapping[str, Any]) -> str:
    rare = [one["label"] for one in audited["by_class"] if one["recall"]["too_few"]]
    if not rare:
        return ""
    return f"The audit saw too few rows of {listing(rare, 3)} to tell whether the model finds them."


def confidence_table(audited: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    return [
        (
            f"{kept['confidence']:.2f}" if kept["confidence"] else "any",
            f"{kept['share']:.0%}",
            f"{kept['right']:,} of {kept['n']:,} ({kept['right'] / kept['n']:.0%})",
        )
        for kept in audited["by_confidence"]
        if kept["n"]
    ]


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
