"""Reading, training and listing on a Dask cluster (docs/cluster.md)."""

from penchant.extras import needing

with needing("cluster"):
    from penchant.cluster.connection import connected
    from penchant.cluster.lists import recommend_all
    from penchant.cluster.sharding import Sharded, read

__all__ = ["Sharded", "connected", "read", "recommend_all"]
