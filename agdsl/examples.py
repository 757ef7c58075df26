"""The grammars and data that ship with agdsl."""

from pathlib import Path

from agdsl.errors import UsageError

# A wheel has them inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parent
FOLDER = _PACKAGE / "grammars" if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent / "grammars"


def shipped() -> dict[str, Path]:
    """The files by name: a grammar's without its `.agr`, and its folder's."""
    paths = sorted(path for path in FOLDER.rglob("*") if path.is_file())
    return {path.name.removesuffix(".agr"): path for path in paths}


def example_path(name: str) -> Path:
    """The path of a shipped grammar, such as "regression", or data file, such as "planets.csv"."""
    if (path := shipped().get(name.removesuffix(".agr"))) is None:
        raise UsageError(f"no example is called '{name}'; there are {', '.join(shipped())}")
    return path


def located(name: str) -> Path:
    """The file that a command line means: the user's own or, if there is none, the example of that name."""
    return Path(name) if Path(name).exists() else shipped().get(name, Path(name))
