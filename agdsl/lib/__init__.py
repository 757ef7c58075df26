"""Helpers for the blocks of a grammar."""

from agdsl.lib.interval import Interval
from agdsl.lib.unit import Unit

__all__ = ["Interval", "Unit"]
