"""The settings across whose values strategies are never pooled or paired.

Each is a column of the curves, but only where it tells runs apart.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

DEFAULT = "default"  # The name of the library's own model.
NONE = "none"

Identity = dict[str, Any]

_IN_WORDS: dict[str, Callable[[Any], str]] = {
    "task": lambda name: f"the task {name}",
    "estimator": lambda name: "the default model" if name == DEFAULT else str(name),
    "batch_size": lambda size: "single questions" if size == 1 else f"batches of {size}",
    "budget": lambda budget: f"a budget of {budget}",
    "label_noise": lambda share: f"{100 * share:g}% wrong answers" if share else "no wrong answers",
    "oracle": lambda name: "no oracle" if name == NONE else f"the oracle {name}",
    "costs": lambda name: "equal costs" if name == NONE else f"the costs {name}",
    "first_labels": lambda count: f"first_labels={count}",
    "test_share": lambda share: f"{100 * share:g}% held out",
    "max_test": lambda count: f"at most {count} test rows",
    "max_pool": lambda count: "the whole pool" if count == NONE else f"a pool of {count}",
    "standardize": lambda scaled: "standardized features" if scaled else "raw features",
    "split": lambda kind: f"{kind} splits",
}
CONDITIONS = list(_IN_WORDS)
IDENTITY = ["dataset", *CONDITIONS, "strategy", "backend", "seed"]
# The others may well be fitted to each data set, which must not keep the sets from being ranked.
_ACROSS_DATA_SETS = ("estimator", "batch_size")


def identity_of(record: Mapping[str, Any]) -> Identity:
    """Name a run, from what its file says of it. A value is a number or a text, and never None."""
    protocol = record["protocol"]
    budget, sizes = protocol["budget"], protocol["batch_size"]
    unnamed = DEFAULT if record["estimator"] == "None" else record["estimator"]
    values = {
        "task": "classes",
        **record,
        **protocol,
        "estimator": record.get("estimator_name", unnamed),
        "batch_size": ", ".join(map(str, sizes)) if isinstance(sizes, Sequence) else sizes,
        "budget": f"{100 * budget:g}%" if is_share(budget) else budget,
        "split": "given" if protocol.get("split") else "random",
        **{name: protocol.get(name) or NONE for name in ("oracle", "costs", "max_pool")},
    }
    return {name: values[name] for name in IDENTITY}


def is_share(budget: object) -> bool:
    return isinstance(budget, float) and 0 < budget <= 1


def identity_columns(identities: Sequence[Identity], always: Iterable[str] = ()) -> list[str]:
    """Leave out the conditions in which the runs agree, unless they are wanted ``always``."""

    def differs(name: str) -> bool:
        pairs = {(name in _ACROSS_DATA_SETS or who["dataset"], who[name]) for who in identities}
        return len(pairs) > len(dict(pairs))

    return [name for name in IDENTITY if name not in CONDITIONS or name in always or differs(name)]


def describe_condition(condition: Mapping[str, Any]) -> str:
    """Return, for example, "the default model, batches of 10"."""
    return ", ".join(_IN_WORDS[name](value) for name, value in condition.items())
