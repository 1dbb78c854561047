"""The commands around a release, on a small CMake project: on a site with its first release, and again with its tenth."""
import os
import shutil
import subprocess
from argparse import Namespace
from pathlib import Path
from typing import Iterator

from .harness import BERTH_BUILD, TOP, Figure, Readings, cost, figures, growth, milliseconds, run

KEY = "bench@example.org"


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


def measure(_: Namespace) -> Iterator[Figure]:
    os.environ["GNUPGHOME"] = os.path.abspath("gnupg")
    os.mkdir("gnupg", 0o700)
    try:
        run("gpg", "--batch", "--quiet", "--passphrase", "", "--quick-generate-key", KEY, "rsa2048", "sign", "never")
        shutil.copytree(TOP / "tests/release/fixtures/cmake", "demo")
        Path("demo/META").write_text(f"Name: demo\nVersion: 1.0.0\nLicense: MIT\nAuthor: Bench <{KEY}>\n")
        Path("demo/NEWS").write_text("## Changes in demo 1.0.0\n\n- The first.\n")
        for words in "init --quiet", "config user.name Bench", f"config user.email {KEY}", "add --all", "commit --quiet -m First":
            run("git", "-C", "demo", *words.split())
        first, *_, tenth = map(read, range(1, 11))
    finally:
        subprocess.run(["gpgconf", "--kill", "all"], check=True)
    for figure, earlier in zip(figures(tenth), first.values()):
        yield growth(f"berth-build, for a tenth release: {figure.work}", earlier, figure.ours)
