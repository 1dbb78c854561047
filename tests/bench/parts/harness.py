"""What the parts share. As a program, it calls one of their functions for `under`."""
import contextlib
import importlib
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Sequence

TOP = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("BERTH_BIN", TOP / "build/bin"))
BERTH = BIN / "berth"
BERTH_BUILD = BIN / "berth-build"
KEY = "bench@example.org"
# By "work, unit".
Readings = dict[str, float]


@dataclass
class Figure:
    """More is better in a unit that ends in /s, and less in any other."""
    work: str
    ours: float
    unit: str
    theirs: float | None = None
    peer: str = ""
    goal: float = 2

    @property
    def ratio(self) -> float:
        assert self.theirs is not None
        return self.ours / self.theirs if self.unit.endswith("/s") else self.theirs / self.ours

    @property
    def gap(self) -> float:
        return 0 if self.theirs is None else self.goal / self.ratio


def within(work: str, ours: float, unit: str, target: float) -> Figure:
    return Figure(work, ours, unit, target, "the target", 1)


def growth(work: str, small: float, large: float, unit: str = "ms") -> Figure:
    """`large` is for ten times the input of `small`. The goal leaves a tenth for noise, since linear growth has no margin."""
    return Figure(work, large, unit, 10 * small, "10 times a tenth", 0.9)


def figures(ours: Readings, theirs: Readings = {}, peer: str = "Slurm", goal: float = 2) -> Iterator[Figure]:
    for name, value in ours.items():
        work, unit = name.rsplit(", ", 1)
        yield Figure(work, value, unit, theirs.get(name), peer, goal)


@contextlib.contextmanager
def in_scratch() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.chmod(folder, 0o755)
        yield


@contextlib.contextmanager
def signing_key() -> Iterator[str]:
    """In a key ring of its own."""
    os.environ["GNUPGHOME"] = os.path.abspath("gnupg")
    os.mkdir("gnupg", 0o700)
    try:
        run("gpg", "--batch", "--quiet", "--passphrase", "", "--quick-generate-key", KEY, "rsa2048", "sign", "never")
        yield KEY
    finally:
        run("gpgconf", "--kill", "all")
        del os.environ["GNUPGHOME"]


def run(*arguments: object) -> str:
    return subprocess.run(list(map(str, arguments)), check=True, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True).stdout


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def cost(*arguments: object) -> tuple[float, float]:
    """Of one run: milliseconds, and the MiB of its largest process."""
    taken = seconds(lambda: run("/usr/bin/time", "-f", "%M", "-o", "peak", *arguments))
    return 1000 * taken, int(Path("peak").read_text()) / 1024


def milliseconds(command: str | Sequence[object], runs: int = 11, *options: str) -> float:
    """The median, with none of Python's time in it."""
    words = command if isinstance(command, str) else shlex.join(map(str, command))
    subprocess.run(["hyperfine", "-N", "--style=none", f"--runs={runs}", "--export-json=times.json", *options, words],
                   check=True, stderr=subprocess.DEVNULL)
    return 1000 * float(json.loads(Path("times.json").read_text())["results"][0]["median"])


def in_turns(runs: int, *measurements: Callable[[], float]) -> list[float]:
    """The median of each. They take turns, so that a drifting machine affects all alike."""
    return [statistics.median(values) for values in zip(*[[each() for each in measurements] for _ in range(runs)])]


def is_slurm() -> bool:
    return "WITH_SLURM_DIR" in os.environ


def drain() -> None:
    while run("squeue", "-h", "-o", "%i"):
        time.sleep(0.02)


def require_no_failure() -> None:
    """Of the jobs that have ended lately."""
    assert not run("squeue", "-h", "-t", "FAILED,NODE_FAIL,CANCELLED")


def array_rate(count: int) -> float:
    rate = count / seconds(lambda: (run("sbatch", "-o", "/dev/null", f"--array=1-{count}", "--wrap", "true"), drain()))
    require_no_failure()
    return rate


def under(launcher: Sequence[object], function: Callable[..., Readings], *arguments: object) -> Readings:
    """Calls `function` in a process that `launcher` starts."""
    with in_scratch():
        subprocess.run(list(map(str, [*launcher, sys.executable, "-B", "-m", __name__, function.__module__, function.__name__, json.dumps(arguments)])),
                       check=True, env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])})
        return dict(json.loads(Path("readings.json").read_text()))


def on_cluster(launcher: Sequence[object], function: Callable[..., Readings], *arguments: object, nodes: int = 1, cpus: int = 32) -> Readings:
    return under([*launcher, "--nodes", nodes, "--cpus", cpus, "--"], function, *arguments)


if __name__ == "__main__":
    Path("readings.json").write_text(json.dumps(getattr(importlib.import_module(sys.argv[1]), sys.argv[2])(*json.loads(sys.argv[3]))))
