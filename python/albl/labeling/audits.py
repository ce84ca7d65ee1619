"""Cancel an audit."""

from albl.labeling.ledger import Entry, Origin
from albl.labeling.project import Project


def cancel_audit(project: Project, origin: Origin) -> int:
    """Withdraw the open audit's questions, and return their number. Its labels stay."""
    with project.writing() as writer:
        waiting = len(project.ledger().pending_audit)
        if not waiting:
            raise ValueError("no audit is open")
        writer.append([Entry(origin, "cancel")])
    return waiting
