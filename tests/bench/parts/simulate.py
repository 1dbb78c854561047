"""`berth simulate`, on a given trace or on made-up ones that keep 256 processors about 85% busy."""
import random
from argparse import Namespace
from typing import Iterator

from .harness import BERTH, Figure, cost, growth

JOBS = 200_000


def write_trace(count: int) -> str:
    chance, now = random.Random(1), 0.0
    with open(f"{count}.swf", "w") as trace:
        print("; MaxProcs: 256", file=trace)
        for job in range(1, count + 1):
            now += chance.expovariate(1 / 260)
            cpus, taken = 2 ** chance.randrange(8), chance.randrange(1, 3600)
            print(job, int(now), -1, taken, cpus, -1, -1, cpus, taken * chance.randrange(1, 5), -1, 1, chance.randrange(1, 100), *[-1] * 6, file=trace)
    return trace.name


def measure(options: Namespace) -> Iterator[Figure]:
    traces = [write_trace(JOBS // 10), write_trace(JOBS)]
    for policy in "easy", "responsive":
        small, large = (cost(BERTH, "simulate", trace, "--policy", policy) for trace in traces)
        yield growth(f"berth simulate, {policy}: {JOBS:,} jobs", small[0], large[0])
        yield growth(f"berth simulate, {policy}: {JOBS:,} jobs", small[1], large[1], "MiB")
        if options.trace:
            yield Figure(f"berth simulate, {policy}: the given trace", cost(BERTH, "simulate", options.trace, "--policy", policy)[0], "ms")
