"""Storm's multilang API on Rainband's batched protocol. Use it in place of Storm's storm.py."""

from rainband.storm import *  # noqa: F403
