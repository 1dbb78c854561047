"""Moving a cluster to PostgreSQL, and a standby's takeover there."""
import os
import re
import sys
from argparse import Namespace
from pathlib import Path
from typing import Iterator

from .cluster import write_script
from .harness import BERTH, BIN, TOP, Figure, figures, growth, run, within

TESTS = TOP / "tests/daemons"
MOVE = 'echo "DatabaseURL=$BERTH_TEST_DATABASE" >>"$1/berth.conf" && /usr/bin/time -f %e -o taken "$0" move-database -f "$1/berth.conf" --dir "$1"'


def move(jobs: int) -> float:
    folder = os.path.abspath(f"cluster{jobs}")
    run(BERTH, "up", "--dir", folder, "--", BIN / "fill-queue", jobs)
    run(TESTS / "with-postgres", "sh", "-c", MOVE, BERTH, folder)
    return 1000 * float(Path("taken").read_text())


def measure(options: Namespace) -> Iterator[Figure]:
    write_script()
    fewer = options.pending // 10
    short = move(fewer)
    yield from figures({f"berth move-database with {fewer:,} jobs, ms": short})
    yield growth(f"berth move-database with {options.pending:,} jobs", short, move(options.pending))
    if os.geteuid() != 0:
        print("takeovers are left out, since they need root", file=sys.stderr)
        return
    report = run("env", "BERTH_ROUNDS=20", "BERTH_TIMEOUT=5", TESTS / "as_root/failover")
    takeovers = re.findall(r"^(\S+): \d+ takeovers.* longest (\d+) ms", report, re.MULTILINE)
    assert takeovers, report
    for fault, longest in takeovers:
        yield within(f"the longest takeover after: {fault}", float(longest), "ms", 2000 if fault == "crash" else 10_000)
