"""One adapter for each tool. Those of PEERS, and agdsl's, have the same two functions:

mapper(bnf) gives a function from a genome to its text.
evolve(bnf, fitness, generations, seed) minimises fitness(text). The first population counts as a generation.
"""

from importlib import import_module
from types import ModuleType

PEERS = ("GRAPE", "alogos", "finchge")
POPULATION = 500


def adapter(tool: str) -> ModuleType:
    """Imported on demand, so that a process's memory is that of one tool."""
    return import_module(f"{__name__}.{tool.lower()}")
