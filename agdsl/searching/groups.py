"""Groups of processes that cannot outlive this one. They need a POSIX system."""

import os
import signal
import subprocess
from contextlib import suppress


class ProcessGroup:
    """Its leader waits for a pipe from us to close, as it does however we end, and then kills the group."""

    def __init__(self) -> None:
        self._leader = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
        )
        self.id = self._leader.pid

    def kill(self) -> None:
        with self._leader, suppress(ProcessLookupError, PermissionError):
            if self._leader.returncode is None:  # Once it is reaped, the id may be another's.
                os.killpg(self.id, signal.SIGKILL)
