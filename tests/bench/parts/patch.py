"""Making, installing, verifying and rolling back a patch: between two given trees, or made-up ones whose 4 KB files all change."""
import os
import random
from argparse import Namespace
from pathlib import Path
from typing import Iterator

from .harness import BERTH_BUILD, BIN, Figure, Readings, cost, figures, growth, in_scratch, run

FILES = 50_000
VERIFY = "pversions --verify, ms"
PEER = "sha256sum, ms"


def write_trees(count: int) -> tuple[Path, Path]:
    old, new = Path.cwd() / "old", Path.cwd() / "new"
    for i in range(count):
        text = random.Random(i).randbytes(2048).hex()
        for top, content in (old, text), (new, text[:i % 4000] + "fixed" + text[i % 4000:]):
            os.makedirs(top / f"lib/{i // 100}", exist_ok=True)
            (top / f"lib/{i // 100}/{i}").write_text(content)
    return old, new


def read(old: Path, new: Path) -> Readings:
    """Fails unless the tree becomes the new one, and then the old one."""
    run("cp", "-a", old, "top")
    os.sync()
    Path("fix.toml").write_text('build = 1\nfixes = ["F1"]\nabstract = "Benchmark"\n')
    readings = {}
    readings["berth-build patch, ms"], readings["berth-build patch, MiB"] = cost(
        BERTH_BUILD, "patch", "--quiet", "--from", old, "--to", new, "--fix", "fix.toml", "-o", "fix.patch")
    readings["the patch, kB"] = os.path.getsize("fix.patch") / 1000
    patchinstall = [BIN / "patchinstall", "--top", "top", "--silent"]
    readings["patchinstall, ms"], readings["patchinstall, MiB"] = cost(*patchinstall, "--allow-unsigned", "fix.patch")
    run("diff", "-r", "--no-dereference", "--exclude=patch", "top", new)
    readings[VERIFY] = cost(BIN / "pversions", "--top", "top", "--verify")[0]
    readings[PEER] = cost("find", new, "-type", "f", "-exec", "sha256sum", "{}", "+")[0]
    readings["patchinstall -r, ms"] = cost(*patchinstall, "-r", "1")[0]
    run("diff", "-r", "--no-dereference", "--exclude=patch", "top", old)
    return readings


def read_made_up(count: int) -> Readings:
    with in_scratch():
        return read(*write_trees(count))


def measure(options: Namespace) -> Iterator[Figure]:
    if options.trees:
        ours = read(*options.trees)
        yield from figures(ours, {VERIFY: ours.pop(PEER)}, "sha256sum", 1)
        return
    small, large = read_made_up(FILES // 10), read_made_up(FILES)
    yield Figure(f"{FILES:,} files: pversions --verify", large[VERIFY], "ms", large.pop(PEER), "sha256sum", 1)
    for figure in figures(large, small):
        yield growth(f"{FILES:,} files: {figure.work}", small[f"{figure.work}, {figure.unit}"], figure.ours, figure.unit)
