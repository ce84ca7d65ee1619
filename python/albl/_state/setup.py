"""What a learner is given, beside its pool."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from albl import _answers, _checks
from albl._data.encoding import Encoding
from albl._labels.labeled import TASKS, Answer, Label
from albl._labels.sources import Source, Sources, suggested_names
from albl.blending import _named
from albl.strategies import Find

_MOST_SUGGESTED_NAMES = 1000


@dataclass(frozen=True)
class Setup:
    """What decides which rows are asked for, beside the pool and the answers."""

    strategy: _named.AnyStrategy
    estimator: Any
    budget: int
    classes: list[Label] | None
    seed: int
    task: str
    encoding: Encoding = field(default_factory=Encoding)
    sources: Sources = field(default_factory=dict)

    @classmethod
    def checked(
        cls, strategy: Any, estimator: Any, budget: Any, classes: Any, seed: Any, task: Any
    ) -> Self:
        if task not in list(TASKS):
            raise ValueError(f"unknown task {task!r}; choose from {', '.join(TASKS)}")
        return cls(
            _named.resolve(strategy),
            estimator,
            _checks.as_count(budget, "budget", least=1),
            None if classes is None else _answers.as_classes(classes, task),
            _checks.as_seed(seed),
            task,
        )

    def __post_init__(self) -> None:
        if self.find and self.classes and self.find.label not in self.classes:
            raise ValueError(f"Find seeks {self.find.label!r}, which is not among {self.classes}")

    @property
    def find(self) -> Find | None:
        return self.strategy if isinstance(self.strategy, Find) else None

    def renamed(self, names: Mapping[Label, Label]) -> Self:
        classes = self.classes and list(dict.fromkeys(names.get(old, old) for old in self.classes))
        if classes and len(classes) < 2 and self.task == "classes":
            raise ValueError(f"that would leave only one of the classes {self.classes}")
        strategy, encoding = self.strategy, self.encoding.renamed(names)
        if self.find and self.find.label in names:
            strategy = replace(self.find, label=names[self.find.label])
        sources = {name: source.renamed(names) for name, source in self.sources.items()}
        return replace(self, strategy=strategy, classes=classes, encoding=encoding, sources=sources)

    def suggesting(self, name: str, suggestions: Mapping[int, Answer | None]) -> Self:
        """A source that covers no row any more is gone."""
        if self.estimator is not None:
            kind = "svm" if isinstance(self.estimator, str) else type(self.estimator).__name__
            raise ValueError(
                f"the estimator {kind} cannot take suggestions; only the default model can, "
                "so make the learner with estimator=None"
            )
        source = self.sources.get(name, Source.empty()).updated(suggestions)
        sources = {key: one for key, one in {**self.sources, name: source}.items() if one.labels}
        if not self.classes and (count := len(suggested_names(sources))) > _MOST_SUGGESTED_NAMES:
            raise ValueError(
                f"the suggestions have {count:,} different names, and look like free text. If "
                "all of those are meant, declare them with classes="
            )
        return replace(self, sources=sources)


class Resources(NamedTuple):
    """What decides only the speed."""

    backend: str = "native"
    n_jobs: int | None = None
    memory_limit: float | None = None
