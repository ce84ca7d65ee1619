"""A saved learner is gzip-compressed JSON. ``docs/formats.md`` describes its fields."""

import gzip
import json
import zlib
from collections import Counter
from typing import Any

_FORMAT = "albl-learner"
_VERSION = 3


def encode(contents: dict[str, Any]) -> bytes:
    document = {"format": _FORMAT, "version": _VERSION, **contents}
    text = json.dumps(document, separators=(",", ":"), allow_nan=False, default=_listed)
    return gzip.compress(text.encode(), compresslevel=1, mtime=0)


def _listed(tags: object) -> list[Any]:
    if not isinstance(tags, frozenset):
        raise TypeError(f"{tags!r} cannot be saved")
    return sorted(tags)


def decode(data: bytes) -> dict[str, Any]:
    try:
        document = json.loads(gzip.decompress(data))
    except (OSError, EOFError, zlib.error, ValueError) as error:
        raise ValueError(f"this is not a saved learner, or it is damaged ({error})") from error
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError("this is not a saved learner")
    if document.get("version") == 1:
        document = _from_version_1(document)
    if document.get("version") == 2:
        document = _from_version_2(document)
    if document.get("version") != _VERSION:
        raise ValueError(
            f"the learner was saved in format version {document.get('version')}, and this "
            f"release reads versions up to {_VERSION}; upgrade albl"
        )
    return dict(document)


def _from_version_2(document: dict[str, Any]) -> dict[str, Any]:
    audits = [_audit_from_version_2(audit, document["ledger"]) for audit in document["audits"]]
    return {**document, "version": 3, "pool": {**document["pool"], "asked": None}, "audits": audits}


def _audit_from_version_2(audit: dict[str, Any], ledger: dict[str, Any]) -> dict[str, Any]:
    """Without frozen chances, its shares come from counting its rows."""
    return {
        **audit,
        "given": list(Counter(ledger["labels"][: audit["labels"]]).items()),
        "unlabelled": max(audit["covered"] - audit["labels"], 1),
        "expected": [],
        "chances": [[row, []] for row, _ in audit["predictions"]],
    }


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    policy = dict(document["policy"])
    partner = policy.pop("partner", None)
    return {
        **document,
        "version": 2,
        "audits": [_audit_from_version_1(audit, document) for audit in document["audits"]],
        "policy": policy,
        "notes": {} if partner is None else {"partner": partner},
    }


def _audit_from_version_1(predictions: list[Any], document: dict[str, Any]) -> dict[str, Any]:
    """The audit began, at the latest, when the first of its rows was told."""
    audited, told = {row for row, _ in predictions}, document["ledger"]["rows"]
    return {
        "covered": document["pool"]["rows"],
        "labels": next((at for at, row in enumerate(told) if row in audited), len(told)),
        "date": "",
        "predictions": predictions,
        "confidences": [],
        "before": [],
    }
