"""Spouts and bolts for Rainband.

Every child imports this package before its first tuple, so modules that are slow to load (asyncio,
traceback, typing) are imported only where they are needed.
"""

from ._release import __version__
from ._stdio import reserve_if_hosted
from .bolt import Bolt
from .context import Context
from .spout import Spout
from .state import State
from .tuples import Batch, Tuple, Window

__all__ = ["Batch", "Bolt", "Context", "Spout", "State", "Tuple", "Window", "__version__"]

reserve_if_hosted()
