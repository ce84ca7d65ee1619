"""Where a project stands."""

from dataclasses import asdict
from typing import Any

from albl.labeling.model import Model
from albl.labeling.project import Project


def status(project: Project) -> dict[str, Any]:
    """Return what `albl status --json` prints."""
    model = Model(project)
    ledger = model.update()
    return {
        "rows": project.size,
        "budget": project.settings.budget,
        "labeled": len(ledger.labels),
        "imported": len(ledger.labels) - ledger.spent,
        "pending": len(ledger.pending),
        "skipped": len(ledger.skipped),
        "audit_pending": len(ledger.pending_audit),
        "classes": ledger.classes,
        **assessment(model),
    }


def assessment(model: Model) -> dict[str, Any]:
    """Return the experts' shares, the audited accuracy and the advice on stopping."""
    learner = model.learner
    shares = learner.history.filter(regex="^p_").dropna().tail(1)
    audited, advice = learner.accuracy(), learner.stopping_advice()
    return {
        "experts": {name[2:]: float(share) for name in shares for share in shares[name]},
        "accuracy": asdict(audited) if audited else None,
        "stopping": {"stop": advice.stop, "reason": advice.reason},
    }
