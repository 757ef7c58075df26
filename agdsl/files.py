"""Writing a file so that it is never found half written."""

import os
import shutil
from pathlib import Path


def write_file(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace the file in one step. If that fails, the earlier one is untouched, and the error names it."""
    if Path(path).exists() and not Path(path).is_file():  # such as /dev/stdout
        Path(path).write_bytes(data)
        return
    target = Path(path).resolve()  # A link stays a link.
    partial = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)
