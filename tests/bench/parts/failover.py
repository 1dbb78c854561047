"""Moving a cluster to PostgreSQL, and a standby's takeover there."""
import os
import re
import sys
from argparse import Namespace
from typing import Iterator

from .cluster import write_script
from .harness import BERTH, BIN, TOP, Figure, Readings, cost, figures, growth, run, under, within

TESTS = TOP / "tests/daemons"


def move_to_postgres(folder: str) -> Readings:
    with open(f"{folder}/berth.conf", "a") as config:
        print(f"DatabaseURL={os.environ['BERTH_TEST_DATABASE']}", file=config)
    return {"ms": cost(BERTH, "move-database", "-f", config.name, "--dir", folder)[0]}


def move(jobs: int) -> float:
    folder = os.path.abspath(f"cluster{jobs}")
    run(BERTH, "up", "--dir", folder, "--", BIN / "fill-queue", jobs)
    return under([TESTS / "with-postgres"], move_to_postgres, folder)["ms"]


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
