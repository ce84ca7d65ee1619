"""Where a project stands."""

from collections import Counter
from dataclasses import asdict, replace
from math import isnan
from typing import Any

from albl._state.accuracy import Accuracy
from albl.labeling import audits, holds
from albl.labeling.finding import finds
from albl.labeling.ledger import Ledger
from albl.labeling.measurements import best_so_far, spread
from albl.labeling.model import ProjectModel
from albl.labeling.project import Project


def status(project: Project) -> dict[str, Any]:
    """Return what `albl status --json` prints."""
    model = ProjectModel(project)
    ledger = model.update()
    answered = Counter(
        person for _, person in {(e.row, e.person) for e in ledger.standing.values()}
    )
    held = holds.held(ledger.questions | ledger.in_review).values()
    pending = Counter(entry.person for entry in held if entry.action != "review")
    numbers, best = spread(ledger), best_so_far(project, ledger)
    return {
        "task": project.task.name,
        "rows": project.size,
        "budget": project.settings.budget,
        "labeled": len(ledger.labels),
        "imported": len(ledger.labels) - ledger.spent,
        "pending": len(ledger.pending),
        "skipped": len(ledger.skipped),
        "audit_pending": len(ledger.pending_audit),
        "classes": ledger.classes,
        "numbers": numbers and numbers._asdict(),
        "people": {
            name: {"answered": answered[name], "pending": pending[name]} for name in ledger.people
        },
        "held": [holding._asdict() for holding in holds.holdings(held)],
        "disagreements": len(ledger.disagreements),
        "find": _find(project, ledger),
        "best": best and best._asdict(),
        **assessment(model, ledger),
    }


def assessment(model: ProjectModel, ledger: Ledger) -> dict[str, Any]:
    """Return the experts' shares, the audited accuracy, the sources, and advice on stopping."""
    learner = model.learner
    shares = learner.history.filter(regex="^p_").dropna().tail(1)
    audited, advice = learner.accuracy(), learner.stopping_advice()
    return {
        "experts": {name[2:]: float(share) for name in shares for share in shares[name]},
        "accuracy": _audit(audited, ledger) if audited else None,
        "earlier_audits": [_audit(one, ledger) for one in audited.earlier] if audited else [],
        "sources": _sources(model),
        "stopping": asdict(advice),
    }


def _sources(model: ProjectModel) -> dict[str, dict[str, Any]]:
    # The learner does not know a source whose suggestions are all left out.
    table = model.learner.sources.reindex(list(model.sources))
    counts = table[["rows", "labelled", "audited"]].fillna(0).astype(int)
    return {
        name: {
            "rows": int(counts.at[name, "rows"]),
            "left_out": source.left_out,
            "labeled": int(counts.at[name, "labelled"]),
            "agreement": _known(table.at[name, "agreement"]),
            "audited": int(counts.at[name, "audited"]),
            "audit_agreement": _known(table.at[name, "audit_agreement"]),
            "trust": _known(table.at[name, "trust"]),
        }
        for name, source in model.sources.items()
    }


def _known(share: float) -> float | None:
    return None if isnan(share) else float(share)


def _find(project: Project, ledger: Ledger) -> dict[str, Any] | None:
    if not (so_far := finds(project.settings, ledger)):
        return None
    return {
        "label": so_far.label,
        "recall": project.settings.recall,
        "found": so_far.found,
        "since_last": so_far.since_last,
    }


def _audit(result: Accuracy, ledger: Ledger) -> dict[str, Any]:
    fields = asdict(replace(result, rows=(), earlier=())) | {"repeat_after": result.repeat_after}
    fields |= audits.left_out(ledger, result.rows)
    if not result.date:  # The first release's learner kept none.
        times = (entry.time for entry in reversed(ledger.audit_log) if entry.row == result.rows[0])
        fields["date"] = next(times, "")[:10]
    return {name: value for name, value in fields.items() if name not in ("rows", "earlier")}
