"""Cancel an audit."""

from albl.labeling.ledger import Entry, Origin
from albl.labeling.project import Project


def cancel_audit(project: Project, origin: Origin) -> int:
    """Withdraw the open audit's questions, and return their number. Its labels stay."""
    with project.writing() as writer:
        ledger = project.ledger()
        if not ledger.pending_audit:
            raise ValueError("no audit is open")
        numbers = {entry.number for entry in ledger.audited.values()}
        first = min(ledger.audited[row].number for row in ledger.pending_audit)
        while first - 1 in numbers:  # Rows of the same draw that were answered.
            first -= 1
        writer.append([Entry(origin, "cancel", undoes=first)])
    return len(ledger.pending_audit)
