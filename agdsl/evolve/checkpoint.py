"""A search on disk. Format 1 is two lines of JSON: a header with the second line's CRC-32, and the state."""

import hashlib
import json
import os
import re
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import asdict, has

from agdsl.errors import CheckpointError
from agdsl.evolve.scoring import Scorer
from agdsl.evolve.session import Search

KIND, FORMAT = "agdsl checkpoint", 1
LEAST_INTERVAL = 1.0  # seconds
SHARE = 0.02  # of the run's time, at most, goes on periodic saves


class Checkpoint:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.due = 0.0  # on the monotonic clock
        self._saved = self._read() if self.path.exists() else None
        self._identity: dict[str, Any] = {}
        self._code = ""
        if not self.path.parent.is_dir():
            raise CheckpointError(
                f"cannot write the checkpoint {self.path}: there is no folder {self.path.parent}"
            )

    @property
    def seed(self) -> int | None:
        return self._saved["identity"]["seed"] if self._saved else None

    def _read(self) -> Any:
        try:
            first, _, body = self.path.read_bytes().partition(b"\n")
            header = json.loads(first)
            kind, version, checksum = header["kind"], header["format"], header["crc32"]
        except OSError as error:
            raise CheckpointError(f"cannot read the checkpoint {self.path}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError):
            kind = None
        if kind != KIND:
            raise CheckpointError(f"{self.path} is not an agdsl checkpoint, or its first line is damaged")
        if version != FORMAT:
            raise CheckpointError(
                f"the checkpoint {self.path} has format {version}, and this agdsl reads {FORMAT}"
            )
        if zlib.crc32(body.rstrip()) != checksum:
            raise CheckpointError(
                f"the checkpoint {self.path} is damaged: its contents do not match its checksum"
            )
        return json.loads(body)

    def resume(self, run: Search, scorer: Scorer) -> None:
        """Bring a new search to where the saved one was, if there is one."""
        self._identity = json.loads(json.dumps(_identity(run), default=_canonical))
        saved, self._saved = self._saved, None
        self._code = _code_digest(run.problem)
        if not saved:
            return
        for name, was in saved["identity"].items():
            if (now := self._identity.get(name)) != was:
                detail = "" if name in _DIGESTED else f" ({was!r} then, {now!r} now)"
                raise CheckpointError(
                    f"the checkpoint {self.path} is of a search with another {name}{detail}"
                )
        run.restore(saved["state"])
        # Other code may only have mended a fault, so what counts is whether it scores alike.
        if saved["code"] != self._code and run.cache and run.evaluations and not run.scores_alike(scorer):
            raise CheckpointError(
                f"the checkpoint {self.path} is of another fitness: its best scores differently"
            )

    def save(self, run: Search) -> None:
        started = time.monotonic()
        body = json.dumps(
            {"identity": self._identity, "code": self._code, "state": run.save()}, separators=(",", ":")
        ).encode()
        header = json.dumps({"kind": KIND, "format": FORMAT, "crc32": zlib.crc32(body)}).encode()
        partial = self.path.with_name(f".{self.path.name}.partial")
        try:
            with partial.open("wb") as file:
                file.writelines([header, b"\n", body, b"\n"])
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path)
        except OSError as error:
            with suppress(OSError):
                partial.unlink()
            kept = "; the last good one is untouched" if self.path.exists() else ""
            raise CheckpointError(
                f"cannot write the checkpoint {self.path}: {error.strerror}{kept}"
            ) from None
        now = time.monotonic()
        self.due = now + max(LEAST_INTERVAL, (now - started) / SHARE)


_DIGESTED = ("grammar", "data set or fitness", "set of params", "set of initial solutions")


def _identity(run: Search) -> dict[str, Any]:
    """All that a resumed search must share with the saved one. Budgets and workers may differ."""
    definition, algorithm = run.grammar.definition, run.algorithm
    settings = asdict(algorithm) if has(type(algorithm)) else {}  # type: ignore[arg-type]
    digested = (
        [definition.source, definition.start, len(definition.rules)],
        getattr(run.problem, "fingerprint", str)(),
        run.grammar.params,
        [each.genome for each in run.known],
    )
    return {
        **{
            name: hashlib.sha256(_canonical(x).encode()).hexdigest()
            for name, x in zip(_DIGESTED, digested, strict=True)
        },
        "algorithm": type(algorithm).__name__,
        **{f"{name} setting": value for name, value in settings.items() if name != "generations"},
        "seed": run.seed,
        "maximize setting": run.maximize,
        "cache setting": run.cache is not None,
    }


def _code_digest(fitness: Any) -> str:
    """Changes with the code of a plain function. Whatever else a function reads cannot be seen from here."""
    code = getattr(getattr(fitness, "function", fitness), "__code__", None)
    parts = [code.co_code, code.co_consts, code.co_names] if code else type(fitness).__name__
    return hashlib.sha256(_canonical(parts).encode()).hexdigest()


def _canonical(value: Any) -> str:
    """Text that is the same in every process, whatever the addresses of objects and the order of sets."""
    if isinstance(value, dict):
        return f"{{{_canonical(list(value.items()))}}}"
    if isinstance(value, (set, frozenset)):
        return f"{{{', '.join(sorted(map(_canonical, value)))}}}"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(_canonical, value))}]"
    if hasattr(value, "tolist"):  # NumPy's repr leaves out the middle of an array.
        return _canonical(value.tolist())
    return ascii(value) if isinstance(value, str) else re.sub(r" at 0x[0-9a-fA-F]+", "", ascii(value))
