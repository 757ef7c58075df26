"""On large data, how much sooner agdsl reaches the error with which each peer ends."""

from statistics import median

from benchmarks.comparison import friedman, logs, with_function, with_kernel
from benchmarks.measure import at_least, table
from benchmarks.peers import PEERS

TARGET = 10


def run(options):
    work = friedman(100_000, 3 if options.quick else 10)
    ours, rows = logs(with_kernel, "agdsl", work, options.quick), []
    for peer in PEERS:
        theirs = logs(with_function, peer, work, options.quick)
        error = median(log.error for log in theirs)
        our_time, their_time = (median(log.seconds_to(error) for log in seeds) for seeds in (ours, theirs))
        rows.append(
            [f"to {peer}'s error", error, our_time, their_time, *at_least(their_time / our_time, TARGET)]
        )
    return table("work | error | agdsl, s | the peer, s | speed-up | target | result", rows)
