"""The digit that gives each class on the page. A class keeps its key for as long as it is there."""

from collections.abc import Collection, Mapping

KEYS = "1234567890"


def with_keys(owners: Mapping[str, str], classes: Collection[str]) -> dict[str, str]:
    """Return the class of each key, once the classes without one have got what is left.

    A class that is a digit gets that one. The key of a class that is gone is given away last.
    """
    owners = dict(owners)
    for name in classes:
        if name not in owners.values():
            free = [key for key in KEYS if key not in owners]
            free = free or [key for key in KEYS if owners[key] not in classes]
            if not free:
                break
            owners[name if name in free else min(free, key=classes.__contains__)] = name
    return owners
