"""The settings of `conf/cluster.yaml`."""

from pydantic import PositiveInt

from stemnet.utils.config import Section


class ClusterSettings(Section):
    workers: PositiveInt | None
