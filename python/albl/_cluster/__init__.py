"""One pool on the workers of a Dask cluster. Dask is imported only for a pool that needs it."""

import sys
from typing import Any

from albl._data.features import check_stored
from albl._scan.pool_scan import Scanners


def spread(X: Any) -> Any:
    """Put a dask.array on the current client's workers. Anything else is returned as it is."""
    arrays, distributed = sys.modules.get("dask.array"), sys.modules.get("distributed")
    if not (arrays and distributed and isinstance(X, arrays.Array)):
        return X
    try:
        client = distributed.get_client()
    except ValueError:  # Without a cluster, it is read by tiles.
        return X
    from albl._cluster.array import ClusterArray

    check_stored(X)
    return ClusterArray(X, client)


def scanners(array: Any, backend: str, memory_limit: float | None) -> Scanners:
    from albl._cluster.scan import ClusterScanners

    return ClusterScanners(array, backend, memory_limit)
