"""Strategies as the plain data that a saved learner holds."""

from dataclasses import fields
from typing import Any

from albl._functions import name_of
from albl.blending import ALBL, Auto, Blend, FixedComb
from albl.blending._experts import STRATEGIES, expert_names
from albl.blending._named import resolve
from albl.strategies import Best, Find

_BUILT_IN: dict[str, Any] = {
    "auto": Auto,
    "albl": ALBL,
    "blend": Blend,
    "fixedcomb": FixedComb,
    "find": Find,
    "best": Best,
    **STRATEGIES,
}
_NAMED_FOR_REWARD = {
    ("albl", "iw-acc"): "albl",
    ("albl", "train"): "albl-train",
    ("albl", "cem"): "comb",
    ("blend", "movement"): "blend",
}


def describe(strategy: Any) -> dict[str, Any]:
    """Return a built-in strategy's settings, or the name of a user's own."""
    (name,) = expert_names([strategy])
    if _BUILT_IN.get(name) is not type(strategy):
        return {"own": type(strategy).__name__}
    settings = {field.name: getattr(strategy, field.name) for field in fields(strategy)}
    settings |= {key: {"own": name_of(one)} for key, one in settings.items() if callable(one)}
    if "experts" in settings:
        settings["experts"] = [describe(expert) for expert in settings["experts"]]
    return {"type": name, "settings": settings}


def rebuild(description: dict[str, Any], given: object = None) -> Any:
    """Return the described strategy, or check that the given one can take its place."""
    if given is not None:
        strategy = resolve(given)
        saved, passed = outline(description), outline(describe(strategy))
        if saved != passed:
            raise ValueError(f"the learner was saved with the strategy {saved}, not {passed}")
        return strategy
    settings = dict(description.get("settings", {}))
    for key, part in {"strategy": description, **settings}.items():
        if isinstance(part, dict) and "own" in part:
            raise ValueError(
                f"the learner was saved with your own {key} {part['own']}; "
                "pass the same strategy again, as strategy=..."
            )
    if "experts" in settings:
        settings["experts"] = [rebuild(expert) for expert in settings["experts"]]
    return _BUILT_IN[description["type"]](**settings)


def outline(description: dict[str, Any]) -> str:
    """Return what must match for one strategy to take over another's state."""
    name: str = description.get("own") or description["type"]
    settings = description.get("settings", {})
    if "label" in settings:
        return f"{name}({settings['label']!r})"
    if "lowest" in settings:
        return f"{name}({'lowest' if settings['lowest'] else 'highest'})"
    parts = list(map(outline, settings.get("experts", ())))
    if settings.get("features"):
        parts.append("features=<function>")
    if reward := settings.get("reward"):
        reward = reward if isinstance(reward, str) else "<function>"
        if (name, reward) in _NAMED_FOR_REWARD:
            name = _NAMED_FOR_REWARD[name, reward]
        else:
            parts.append(f"reward={reward}")
    return f"{name}({', '.join(parts)})" if parts else name
