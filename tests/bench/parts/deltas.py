"""berth-build delta, on each file that differs between two trees, or between the two newest versions of Debian packages."""
import filecmp
import re
import statistics
import subprocess
import sys
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from .harness import BERTH_BUILD, Figure, cost, run, within

LARGE = 1_000_000


@dataclass
class Result:
    name: str
    size: int
    is_program: bool
    ours: int
    bsdiff: int
    best: int
    # As `cost` gives them.
    make: tuple[float, float]
    apply: tuple[float, float]
    peer_make: tuple[float, float]
    peer_apply: tuple[float, float]


def pairs(old: Path, new: Path) -> Iterator[tuple[Path, Path]]:
    def files(top: Path) -> list[Path]:
        return sorted(p.relative_to(top) for p in top.rglob("*") if p.is_file() and not p.is_symlink())

    def unnumbered(path: Path) -> str:
        return re.sub(r"[0-9.]", "", str(path))

    gone = {unnumbered(p): p for p in files(old) if not (new / p).exists()}
    for path in files(new):
        before = path if (old / path).is_file() else gone.get(unnumbered(path))
        # bsdiff cannot take an empty file.
        if before and min((old / before).stat().st_size, (new / path).stat().st_size) > 0 and not filecmp.cmp(
                old / before, new / path, shallow=False):
            yield old / before, new / path


def compare(old: Path, new: Path) -> Result:
    size = max(old.stat().st_size, new.stat().st_size)
    runs = range(3 if size > LARGE else 1)
    make = cost(BERTH_BUILD, "delta", old, new, "delta")
    apply = min(cost(BERTH_BUILD, "delta", "--apply", old, "delta", "result") for _ in runs)
    assert filecmp.cmp(new, "result", shallow=False)
    peer_make = cost("bsdiff", old, new, "bsdiff")
    peer_apply = min(cost("bspatch", old, "result", "bsdiff") for _ in runs)
    run("xdelta3", "-9", "-f", "-s", old, new, "xdelta")
    run("zstd", "-19", "-qqf", f"--patch-from={old}", new, "-o", "zstd")
    ours, *theirs = (Path(name).stat().st_size for name in ["delta", "bsdiff", "xdelta", "zstd"])
    return Result(new.name, size, new.read_bytes().startswith(b"\177ELF"), ours, theirs[0], min(theirs), make, apply, peer_make, peer_apply)


def unpack(package: str, scratch: Path) -> tuple[Path, Path]:
    listing = subprocess.check_output(["apt-cache", "madison", package], text=True)
    versions = list(dict.fromkeys(line.split("|")[1].strip() for line in listing.splitlines() if "Packages" in line))
    if len(versions) < 2:
        sys.exit(f"apt knows fewer than two versions of {package}")
    for version, side in zip(versions, ["new", "old"]):
        folder = scratch / package / side
        folder.mkdir(parents=True)
        subprocess.run(["apt-get", "download", "-qq", f"{package}={version}"], cwd=folder, check=True,
                       stderr=subprocess.DEVNULL)
        subprocess.run(["dpkg-deb", "-x", next(folder.glob("*.deb")), folder / "tree"], check=True)
    return scratch / package / "old/tree", scratch / package / "new/tree"


def measure(options: Namespace) -> Iterator[Figure]:
    trees = [options.trees] if options.trees else [unpack(package, Path.cwd()) for package in options.debs.split(",")]
    results = [compare(old, new) for both in trees for old, new in pairs(*both)]
    programs = [each for each in results if each.is_program]
    large = [each for each in programs if each.size > LARGE]
    for each in large:
        yield Figure(f"delta of {each.name}", each.ours, "bytes", each.bsdiff, "bsdiff", 10)
        yield Figure(f"delta of {each.name}: making it", each.make[0], "ms", each.peer_make[0], "bsdiff", 1)
        yield Figure(f"delta of {each.name}: applying it", each.apply[0], "ms", each.peer_apply[0], "bspatch", 1)
    for label, chosen in ("programs", programs), ("programs above 1 MB", large):
        if chosen:
            yield Figure(f"deltas of {len(chosen)} {label}, geometric mean", statistics.geometric_mean(each.ours for each in chosen), "bytes",
                         statistics.geometric_mean(each.bsdiff for each in chosen), "bsdiff", 10)
    worst = max(results, key=lambda each: each.ours / max(each.best * 1.05, each.best + 64))
    yield Figure(f"the worst of {len(results)} deltas: {worst.name}", worst.ours, "bytes", max(worst.best * 1.05, worst.best + 64), "best peer + 5% or 64", 1)
    yield within("deltas: most memory to make, of 32 MiB + 12 x size", max(100 * each.make[1] / (32 + 12 * each.size / 2**20) for each in results), "%", 100)
    yield within("deltas: most memory to apply, of 32 MiB + 4 x size", max(100 * each.apply[1] / (32 + 4 * each.size / 2**20) for each in results), "%", 100)
