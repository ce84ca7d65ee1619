"""Write questions as Label Studio's JSON tasks, and read its JSON export.

The format is that of https://labelstud.io/guide/task_format, with one `Choices` or `Number` tag.
"""

import base64
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from albl._messages import listing, quoted
from albl.labeling.embedded import image_columns, stored_thumbnail
from albl.labeling.ledger import Ledger
from albl.labeling.project import Project
from albl.labeling.tasks import TAGS, Task
from albl.tables.labels import LABEL, SKIP
from albl.tables.limits import check_bytes
from albl.tables.table import Table

NAME, SUFFIX, ID = "Label Studio", ".json", "albl_id"
_CHOICES, _NUMBERS = ("choices", "taxonomy"), ("number", "rating")
_WRAPPED = re.compile(r"""\[?\{"(?:choices|number|rating)": *(.*)\}\]?""")


def config_path(path: Path) -> Path:
    return path.with_suffix(".label-studio.xml")


def documents(
    project: Project,
    rows: Sequence[int],
    added: Mapping[str, Sequence[str]],
    guesses: Mapping[int, tuple[str, float | None]],
) -> tuple[bytes, bytes]:
    """Return the tasks, and the labeling configuration that shows them."""
    cells, ids = project.cells(rows).assign(**added), project.ids
    keys = _keys(list(cells.columns))
    columns, id_column = project.settings.columns, project.settings.id_column
    images = {name: f"{ID}_image_{number}" for number, name in enumerate(image_columns(columns))}
    hidden = [id_column, *(column.name for column in columns if column.kind == "vector")]
    shown = {name: key for name, key in keys.items() if name not in hidden} or keys
    texts = [column.name for column in columns if column.kind == "text"]
    target = keys[texts[0]] if texts else next(iter(shown.values()), ID)
    target, tasks = next(iter(images.values()), target), []
    for row, values in zip(rows, cells.to_numpy(), strict=True):
        data = {ID: ids[row], project.id_name: ids[row]} if not id_column else {ID: ids[row]}
        data |= {key: _data_address(project, row, name) for name, key in images.items()}
        task: dict[str, Any] = {"data": data | dict(zip(keys.values(), values, strict=True))}
        if row in guesses:
            label, score = guesses[row]
            result = [{"from_name": LABEL, "to_name": target, **_result(project.task, label)}]
            prediction = {"model_version": "albl", "result": result}
            task["predictions"] = [prediction if score is None else {**prediction, "score": score}]
        tasks.append(task)
    config = _config(shown, images.values(), target, project.ledger())
    return json.dumps(tasks, indent=1).encode(), config


def _result(task: Task, label: str) -> dict[str, Any]:
    if task.is_numeric:
        return {"type": "number", "value": {"number": task.value(label)}}
    return {"type": "choices", "value": {"choices": list(map(_literal, task.names(label)))}}


def _data_address(project: Project, row: int, name: str) -> str:
    """Put the thumbnail in the task itself, since Label Studio cannot reach the image's file."""
    jpeg = stored_thumbnail(project, row, name)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" if jpeg else ""


def _keys(names: list[str]) -> dict[str, str]:
    """Give each column a key that a configuration can refer to."""
    keys: dict[str, str] = {}
    for name in names:
        key = re.sub(r"\W", "_", name, flags=re.ASCII)
        while key in (LABEL, ID, *keys.values()) or (key != name and key in names):
            key += "_"
        keys[name] = key
    return keys


def _config(shown: Mapping[str, str], images: Iterable[str], target: str, ledger: Ledger) -> bytes:
    view, add = ElementTree.Element("View"), ElementTree.SubElement
    for key in images:
        add(view, "Image", name=key, value=f"${key}")
    for name, key in shown.items():
        add(view, "Header", value=_literal(name), size="5")
        add(view, "Text", name=key, value=f"${key}")
    if ledger.task.is_numeric:
        add(view, "Number", name=LABEL, toName=target)
    else:
        how = "multiple" if ledger.task is TAGS else "single"
        choices = add(view, "Choices", name=LABEL, toName=target, choice=how, showInline="true")
        for name in ledger.classes:
            add(choices, "Choice", value=_literal(name))
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode").encode() + b"\n"


def _literal(text: str) -> str:
    """Its editor takes $ for a variable, and has no escape. The wide sign is read as $."""
    return text.replace("$", "\uff04")


def unwrapped(cells: pd.Series) -> pd.Series:
    """Take the labels of a flat export out of the JSON objects in which some of them stand."""
    return cells.map(lambda text: match[1] if (match := _WRAPPED.fullmatch(text)) else text)


class _Tasks(Table):
    """A line for each person's last annotation of each row."""

    def error(self, line: int, message: str) -> ValueError:
        return ValueError(f"{self.name}, id {self.cells.at[line, ID]!r}: {message}")


def read_export(
    project: Project, path: Path, control: str | None
) -> tuple[Table, dict[int, str]] | None:
    """Return an export as a table, and who gave each line. Return None for any other file."""
    if path.suffix.lower() != SUFFIX or not path.is_file():
        return None
    check_bytes(path, path.stat().st_size)
    try:
        tasks = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path.name} is not whole JSON: {error}") from None
    tasks = tasks if isinstance(tasks, list) else [tasks]
    if not tasks:
        raise ValueError(f"{path.name} holds no task")
    if not isinstance(tasks[0], dict) or not isinstance(tasks[0].get("data"), dict):
        raise ValueError(f"{path.name} holds no tasks of {NAME}; export as JSON, not as JSON-MIN")
    found, has_control = [], project.task is TAGS and _has_control(tasks, control or LABEL)
    for number, task in enumerate(tasks, start=1):
        try:
            found += _annotations(task, project, control, has_control)
        except (LookupError, TypeError, AttributeError):
            raise ValueError(f"{path.name}, task {number}: this is no task of {NAME}") from None
        except ValueError as error:
            raise ValueError(f"{path.name}, task {number}: {error}") from None
    # A row that stays pending is sent again, so it may be in several tasks.
    latest: dict[tuple[str, str], dict[str, str]] = {}
    for _, person, line in sorted(found, key=lambda annotation: annotation[0]):
        latest.pop((line[ID], person), None)
        latest[line[ID], person] = line
    cells = pd.DataFrame(list(latest.values()), range(1, len(latest) + 1), dtype=object)
    table, people = _Tasks(path.name, cells.fillna("")), [person for _, person in latest]
    if project.by:
        if len(set(people) - {""}) < 2:
            people = [project.by if person else "" for person in people]
        else:
            table.notes.append(f"several people answered, so they keep their names in {NAME}")
    return table, dict(enumerate(people, start=1))


def _has_control(tasks: list[Any], control: str) -> bool:
    with suppress(TypeError, AttributeError):  # The task that is at fault is named later.
        annotations = (one for task in tasks for one in task.get("annotations") or ())
        return any(r.get("from_name") == control for a in annotations for r in a.get("result", ()))
    return False


def _annotations(
    task: dict[str, Any], project: Project, control: str | None, is_sole: bool
) -> list[tuple[str, str, dict[str, str]]]:
    """Return the time, the person and the cells of each answer, or one line without an answer.

    With `is_sole` only the control's results count, as it leaves none where no tag applies.
    """
    data = {key: "" if value is None else str(value).strip() for key, value in task["data"].items()}
    id_name = project.id_name
    if ID not in data and id_name not in data:
        raise ValueError(f"its data has no {id_name!r}")
    data.setdefault(ID, data.get(id_name, ""))
    found = []
    for annotation in task.get("annotations") or ():
        text = SKIP
        if not annotation.get("was_cancelled"):
            results = annotation["result"]
            own = [result for result in results if result.get("from_name") == (control or LABEL)]
            text = _label(own if is_sole else results, control, project.task)
        if text:
            user = annotation.get("completed_by")
            user = user.get("email") or user["id"] if isinstance(user, dict) else user
            person = user if isinstance(user, str) else f"{NAME} user {user or ''}".strip()
            time = annotation.get("updated_at") or annotation.get("created_at") or ""
            found.append((str(time), person, data | {LABEL: text}))
    return found or [("", "", data | {LABEL: ""})]


def _label(results: list[dict[str, Any]], control: str | None, task: Task) -> str:
    """Return the label that an annotation gives. An empty one says that no tag applies."""
    result = _answer(results, control, _NUMBERS if task.is_numeric else _CHOICES)
    value = result["value"][result["type"]] if result else None
    if task.is_numeric:
        return "" if value is None else str(value)
    # A nested choice comes with those above it.
    names = [str(one[-1] if isinstance(one, list) else one) for one in value or ()]
    names = [name.strip().replace("\uff04", "$") for name in names]
    if task is TAGS:
        return task.text(names)
    if len(names) > 1:
        raise ValueError(f"a row takes one label, and it has {listing(names)}")
    return "".join(names)


def _answer(
    results: list[dict[str, Any]], control: str | None, kinds: Sequence[str]
) -> dict[str, Any] | None:
    """Return the result that holds the label. Others may go with it, such as a comment."""
    tags = {result["from_name"]: result for result in results if "from_name" in result}
    names = [name for name, result in tags.items() if result["type"] in kinds] or list(tags)
    if not names:
        return None
    if control is None and len(names) > 1 and LABEL not in tags:
        raise ValueError(f"it has answers from the tags {listing(names)}; --label names the one")
    if control is not None and control not in tags:
        raise ValueError(f"it has no choice {control!r}, but {listing(names)}")
    name = control or (LABEL if LABEL in tags else names[0])
    if (kind := tags[name]["type"]) not in kinds:
        raise ValueError(
            f"its answer is from the tag {quoted(name)} of the type {quoted(kind)}, and this "
            f"project reads only {' and '.join(map(str.capitalize, kinds))}"
        )
    return tags[name]
