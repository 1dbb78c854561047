"""The commands around a release, on a small CMake project: on a site with its first release, and again with its tenth."""
import shutil
from argparse import Namespace
from pathlib import Path
from typing import Iterator

from .harness import BERTH_BUILD, KEY, TOP, Figure, Readings, cost, figures, growth, milliseconds, run, signing_key


def berth_build(*arguments: object) -> float:
    return cost(BERTH_BUILD, *arguments)[0]


def read(number: int) -> Readings:
    readings = {"bump, ms": berth_build("bump", "micro", "-s", "demo")}
    Path("demo/NEWS").write_text("".join(f"## Changes in demo 1.0.{each}\n\n- A change.\n\n" for each in range(number, 0, -1)))
    run("git", "-C", "demo", "commit", "--quiet", "--all", "-m", "Release")
    readings["meta, ms"] = milliseconds([BERTH_BUILD, "meta", "-s", "demo"])
    readings["tag, ms"] = berth_build("tag", "-s", "demo", "--sign", KEY)
    readings["a signed tarball, RPMs and DEBs, ms"] = berth_build("--quiet", "--nosnapshot", "-s", "demo", "-d", number, "--work", "work", "--sign", KEY)
    readings["verify, ms"] = berth_build("verify", "-s", "demo", number)
    readings["publish, ms"] = berth_build("publish", "--quiet", "--sign", KEY, "--to", "site", number)
    return readings


def read_whole_release() -> Readings:
    run("git", "clone", "--quiet", "--bare", "demo", "origin.git")
    run("git", "-C", "demo", "remote", "add", "origin", "../origin.git")
    berth_build("bump", "minor", "-s", "demo")
    Path("demo/NEWS").write_text("## Changes in demo 1.1.0\n\n- A change.\n")
    run("git", "-C", "demo", "commit", "--quiet", "--all", "-m", "Release")
    readings = {"berth-build release, ms": berth_build("release", "-s", "demo", "-d", "out", "--work", "work", "--sign", KEY, "--to", "site")}
    with next(Path("demo").rglob("*.c")).open("a") as source:
        print("int fixed = 1;", file=source)
    run("git", "-C", "demo", "commit", "--quiet", "--all", "-m", "Fix")
    Path("fix.toml").write_text('build = 1\nfixes = ["F1"]\nabstract = "Benchmark"\n')
    readings["berth-build patch between its commits, ms"] = berth_build(
        "patch", "--quiet", "-s", "demo", "--from", "demo-1-1-0-1", "--to", "HEAD", "--fix", "fix.toml", "--work", "work", "--sign", KEY, "-o", "fix.patch")
    return readings


def measure(_: Namespace) -> Iterator[Figure]:
    with signing_key():
        shutil.copytree(TOP / "tests/release/fixtures/cmake", "demo")
        Path("demo/META").write_text(f"Name: demo\nVersion: 1.0.0\nLicense: MIT\nAuthor: Bench <{KEY}>\n")
        Path("demo/NEWS").write_text("## Changes in demo 1.0.0\n\n- The first.\n")
        for words in "init --quiet", "config user.name Bench", f"config user.email {KEY}", "add --all", "commit --quiet -m First":
            run("git", "-C", "demo", *words.split())
        first, *_, tenth = map(read, range(1, 11))
        yield from figures(read_whole_release())
    for figure, earlier in zip(figures(tenth), first.values()):
        yield growth(f"berth-build, for a tenth release: {figure.work}", earlier, figure.ours)
