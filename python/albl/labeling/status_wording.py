"""What `albl status` and the page say of progress, audits, sources and stopping."""

from collections.abc import Mapping
from typing import Any

from albl._messages import listing, quoted
from albl.labeling.holds import Holding
from albl.labeling.tasks import NUMBER, SHOWN_DIGITS, TASKS
from albl.labeling.wording import aligned, counted, disagreements, held

CONFIDENCE_HEADS = ("Confidence", "Kept", "Right")
_CLASS_HEADS = ("Share of all rows", "Precision", "Recall")
MOST_AUDITS = 5
_AGREEMENTS = {"classes": "{:.0%}", "tags": "(F1) {:.2f}", "number": "(R²) {:.2f}"}


def standing(status: Mapping[str, Any]) -> list[str]:
    imported = f" ({status['imported']:,} imported)" if status["imported"] else ""
    people = [
        (name, f"{counts['answered']:,} answered, {counts['pending']:,} pending")
        for name, counts in status["people"].items()
    ]
    budget = "" if status["find"] else f"; budget {status['budget']:,}"
    return [
        f"{counted(status['rows'], 'row')}: {status['labeled']:,} labeled{imported}, "
        f"{status['pending']:,} pending, {status['skipped']:,} skipped{budget}",
        *_labels(status),
        *(["People:", *aligned(people)] if people else []),
        *held([Holding(**holding) for holding in status["held"]]),
        *disagreements(status["disagreements"]),
        _asking(status),
        *_audits(status),
        *_sources(status),
        f"Advice: {advice(status['stopping'])}",
    ]


def _asking(status: Mapping[str, Any]) -> str:
    """Say how a search has gone, or else who chooses the rows."""
    if status["find"]:
        return _found(status["find"])
    if status["best"]:
        return best(status["best"])
    shares = ", ".join(f"{name} {share:.0%}" for name, share in status["experts"].items())
    return f"Experts: {shares or 'none asked yet'}"


def _labels(status: Mapping[str, Any]) -> list[str]:
    if (task := TASKS[status["task"]]).is_numeric:
        return [f"Numbers: {spread(**status['numbers']) if status['numbers'] else 'none yet'}"]
    counts = aligned([(name, f"{count:,}") for name, count in status["classes"].items()])
    return [f"{task.nouns.capitalize()}:{'' if counts else ' none yet'}", *counts]


def spread(lowest: float, median: float, highest: float) -> str:
    low, middle, high = (NUMBER.text(one, SHOWN_DIGITS) for one in (lowest, median, highest))
    return f"{low} to {high}, median {middle}"


def best(so_far: Mapping[str, Any]) -> str:
    head = f"{so_far['aim'].capitalize()}est so far"
    if so_far["id"] is None:
        return f"{head}: none yet"
    since = f"; {counted(so_far['since'], 'label')} since" if so_far["since"] else ""
    return f"{head}: {NUMBER.text(so_far['label'])}, in row {quoted(so_far['id'])}{since}"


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
    if audited["by_class"]:
        by_class = [(TASKS[status["task"]].noun.capitalize(), *_CLASS_HEADS), *class_table(audited)]
        widths = [min(40, max(map(len, column))) for column in zip(*by_class, strict=True)]
        lines += ["  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in by_class]
    lines += [f"  {warning}" for warning in [left_out(audited), too_few(audited)] if warning]
    if table := confidence_table(audited):
        lines += ["  If rows below a confidence go to a person:"]
        lines += ["    {:>10}  {:>4}  {}".format(*line) for line in [CONFIDENCE_HEADS, *table]]
    lines += [f"  Earlier: {earlier_audit(one)}" for one in status["earlier_audits"][:MOST_AUDITS]]
    return [*lines, f"  {waiting} `albl ask --cancel-audit` ends it early."] if waiting else lines


def open_audit(rows: int) -> str:
    return f"An audit is open, with {counted(rows, 'row')} to go." if rows else ""


def accuracy(audited: Mapping[str, Any]) -> str:
    measure = audited["measure"]
    estimate, low, high = (_score(measure, audited[name]) for name in ("estimate", "low", "high"))
    name, rows = f"{measure} " * (measure != "accuracy"), counted(audited["n"], "audited row")
    return f"{name}{estimate} (95% interval {low} to {high}, from {rows})"


def _score(measure: str, score: float) -> str:
    if measure == "mean error":
        return NUMBER.text(score, 3)
    return f"{score:.0%}" if measure == "accuracy" else f"{score:.2f}"


def left_out(audited: Mapping[str, Any]) -> str:
    kinds = {"skipped": audited["skipped"], "left without an answer": audited["unanswered"]}
    if not any(kinds.values()):
        return ""
    parts = [f"{n:,} {'was' if n == 1 else 'were'} {kind}" for kind, n in kinds.items() if n]
    drawn = counted(audited["n"] + sum(kinds.values()), "row")
    return f"Of its {drawn}, {' and '.join(parts)}. That flatters the model if they are hard."


def _when(audited: Mapping[str, Any]) -> str:
    day = f"on {audited['date']}, " if audited["date"] else ""
    return f"{day}at {counted(audited['labels'], 'label')}"


def earlier_audit(audited: Mapping[str, Any]) -> str:
    return f"{accuracy(audited)} {_when(audited)}"


def audit_age(audited: Mapping[str, Any]) -> str:
    changes = {"more label": audited["labels_since"], "added row": audited["added"]}
    since = " and ".join(counted(number, noun) for noun, number in changes.items() if number)
    taken = f"Taken {_when(audited)}." + (f" Since then: {since}." if since else "")
    if audited["n"] > audited["labels"]:
        return f"{taken} It is out of date, as the model has since learnt from its rows: repeat it."
    if not audited["repeat_after"]:
        return f"{taken} It is out of date: repeat it."
    return f"{taken} Repeat it after {counted(audited['repeat_after'], 'more label')}."


def class_table(audited: Mapping[str, Any]) -> list[tuple[str, str, str, str]]:
    return [
        (one["label"], _of_pool(one["share"]), _share(one["precision"]), _share(one["recall"]))
        for one in audited["by_class"]
    ]


def _of_pool(share: Mapping[str, float]) -> str:
    return "{estimate:.1%} ({low:.1%} to {high:.1%})".format_map(share)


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


def _sources(status: Mapping[str, Any]) -> list[str]:
    sources = status["sources"]
    lines = aligned([(name, source(one, status["task"])) for name, one in sources.items()])
    return ["Suggestions:", *lines, *(f"  {text}" for text in unaudited(sources))] if lines else []


def source(one: Mapping[str, Any], task: str) -> str:
    """Give the agreement on audited rows if there are any, since the chosen ones are harder."""
    parts = [
        counted(one["rows"], "row") + f", {one['left_out']:,} left out" * bool(one["left_out"])
    ]
    if one["labeled"]:
        kind, key = ("audited", "audit_agreement") if one["audited"] else ("labeled", "agreement")
        rows = counted(one[kind], f"{kind} row")
        parts.append(f"agreement {_AGREEMENTS[task].format(one[key])} on {rows}")
    elif one["rows"]:
        parts.append("no label to judge it by yet")
    if one["trust"] is not None:
        parts.append(f"trust {one['trust']:.0%}")
    return "; ".join(parts)


def unaudited(sources: Mapping[str, Mapping[str, Any]]) -> list[str]:
    if not any(one["labeled"] and not one["audited"] for one in sources.values()):
        return []
    return ["Rows that albl chose are the hard ones; an audit measures a source fairly."]


def advice(stopping: Mapping[str, Any]) -> str:
    return f"{'You can stop' if stopping['stop'] else 'Keep going'}. {stopping['reason']}"
