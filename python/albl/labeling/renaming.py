"""Rename, merge and remove classes or tags."""

from typing import NamedTuple

from albl._messages import listing, quoted
from albl.labeling.classes import Classes
from albl.labeling.entries import Entry, Origin
from albl.labeling.finding import sought
from albl.labeling.ledger import Ledger
from albl.labeling.project import Project
from albl.tables.labels import SKIP


class Renaming(NamedTuple):
    """A change of name, and how many rows it concerns. `twin` is a class that looks like `new`."""

    old: str
    new: str
    rows: int
    merges: bool
    twin: str | None


def plan(ledger: Ledger, old: str, new: str) -> Renaming:
    """Say what renaming would do, or refuse it."""
    old, noun = _existing(ledger, old), ledger.task.noun
    others = Classes((name for name in ledger.classes if name != old), ledger.task)
    if (target := others.find(new)) == SKIP:
        raise ValueError(f"{SKIP!r} means a skip, so it cannot be a {noun}")
    new = others.add(new)
    if new == old:
        raise ValueError(f"the {noun} is called {quoted(old)} already")
    twin = None if target else others.twin(new)
    return Renaming(old, new, ledger.classes[old], target is not None, twin)


def check_unchanged(ledger: Ledger, basis: int | None) -> None:
    """Refuse one who has not seen the classes as they are now."""
    if basis is not None and ledger.class_changes_since(basis):
        raise ValueError(
            f"nothing was changed, because the {ledger.task.nouns} have changed meanwhile"
        )


def rename(
    project: Project, old: str, new: str, origin: Origin, basis: int | None = None
) -> Renaming:
    with project.writing() as writer:
        check_unchanged(project.ledger(), basis)
        renaming = plan(project.ledger(), old, new)
        writer.append(
            [Entry(origin, "rename", label=renaming.old, detail=renaming.new, basis=basis)]
        )
    return renaming


def remove(project: Project, name: str, origin: Origin, basis: int | None = None) -> str:
    """Take an empty class off the offer, and return its exact name."""
    with project.writing() as writer:
        ledger = project.ledger()
        check_unchanged(ledger, basis)
        name = _existing(ledger, name)
        if name == sought(project.settings, ledger):
            raise ValueError(f"{quoted(name)} is the class that this project seeks")
        if count := ledger.classes[name]:
            raise ValueError(
                f"{quoted(name)} is the label of {count:,} of the rows, so it cannot be removed; "
                f"merge it into another {ledger.task.noun}, or correct those rows"
            )
        writer.append([Entry(origin, "remove", label=name, basis=basis)])
    return name


def _existing(ledger: Ledger, text: str) -> str:
    task, name = ledger.task, Classes(ledger.classes).find(text)
    if task.is_numeric:
        raise ValueError("this project's labels are numbers, so it has no classes")
    if name is None or name == SKIP:
        known = listing(list(ledger.classes)) or "none yet"
        raise ValueError(f"there is no {task.noun} {quoted(text)}; the {task.nouns} are {known}")
    return name
