"""berth-build's tarballs, beside `git archive` piped into each peer, and of a commit that holds ten copies of the files."""
import os
import shutil
import subprocess
from argparse import Namespace
from pathlib import Path
from typing import Iterator

from .harness import BERTH_BUILD, Figure, cost, growth, in_turns, run, seconds

PEERS = [("bz2", "bzip2", 2), ("bz2", "lbzip2", 1), ("gz", "pigz", 1), ("zst", "zstd -9 -T0", 1), ("xz", "xz -T0", 1)]
RUNS = 7
GORELEASER = "version: 2\nproject_name: peer\nbuilds: [{skip: true}]\nsource: {enabled: true, format: tar.gz}\n"


def ours(repository: object, kind: str) -> tuple[float, float]:
    shutil.rmtree("ours", ignore_errors=True)
    return cost(BERTH_BUILD, "--quiet", "-s", repository, "--formats", "tar", "--compression", kind, "-d", "ours")


def piped(repository: str, peer: str) -> float:
    def pipe() -> None:
        with open("peer", "wb") as output, subprocess.Popen(["git", "-C", repository, "archive", "HEAD"], stdout=subprocess.PIPE) as git:
            subprocess.run(peer.split(), stdin=git.stdout, stdout=output, check=True)

    return 1000 * seconds(pipe)


def make_tenfold(repository: str) -> None:
    git = ["git", "-C", "tenfold", "-c", "user.name=bench", "-c", "user.email=bench@example.org"]
    run("git", "init", "--quiet", "--bare", "tenfold")
    run(*git, "fetch", "--quiet", "--depth=1", f"file://{repository}", "HEAD")
    files = run(*git, "rev-parse", "FETCH_HEAD^{tree}").strip()
    entries = run(*git, "ls-tree", "FETCH_HEAD", "META") + "".join(f"040000 tree {files}\tcopy{i}\n" for i in range(10))
    tree = subprocess.check_output([*git, "mktree"], input=entries, text=True).strip()
    run(*git, "update-ref", "HEAD", run(*git, "commit-tree", "-m", "Tenfold", tree).strip())


def measure(options: Namespace) -> Iterator[Figure]:
    # A checkout of its own, since edits would count. Until `git status`, git would read every file of it.
    source = os.path.abspath("source")
    run("git", "clone", "--quiet", "--depth=1", f"file://{options.repository}", source)
    run("sleep", 1)
    run("git", "-C", source, "status")
    for kind, peer, goal in PEERS:
        taken, theirs = in_turns(3 if kind == "xz" else RUNS, lambda: ours(source, kind)[0], lambda: piped(source, peer))
        yield Figure(f"a tar.{kind}", taken, "ms", theirs, peer, goal)
        yield Figure(f"a tar.{kind}", next(Path("ours").glob("*.tar.*")).stat().st_size / 1000, "kB", os.path.getsize("peer") / 1000, peer, 0.95)
    if options.goreleaser:
        Path("goreleaser.yaml").write_text(GORELEASER)
        command = [options.goreleaser, "release", "--snapshot", "--clean", "--config", os.path.abspath("goreleaser.yaml")]
        taken, theirs = in_turns(RUNS, lambda: ours(source, "gz")[0],
                                 lambda: 1000 * seconds(lambda: subprocess.run(command, cwd=source, check=True, capture_output=True)))
        yield Figure("a tar.gz", taken, "ms", theirs, "GoReleaser")
    make_tenfold(source)
    for kind in "bz2", "gz", "zst":
        small, large = ours(source, kind), ours("tenfold", kind)
        yield growth(f"a tar.{kind} of ten copies", small[0], large[0])
        yield growth(f"a tar.{kind} of ten copies", small[1], large[1], "MiB")
