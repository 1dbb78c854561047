"""From Berth's last commit to its tarball, RPMs and DEBs, cold; and the packaging alone, from a finished build."""
import os
import re
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from typing import Iterator

from .harness import BERTH_BUILD, TOP, Figure, run, seconds


def timed(*arguments: object) -> float:
    """Its output is in the file `log`."""
    with open("log", "w") as log:
        try:
            return seconds(lambda: subprocess.run(list(map(str, arguments)), stdout=log, stderr=log, check=True))
        except subprocess.CalledProcessError:
            sys.exit(Path("log").read_text()[-3000:])


def measure(_: Namespace) -> Iterator[Figure]:
    run("git", "clone", "--quiet", TOP, "source")
    build = [BERTH_BUILD, "--nosnapshot", "-r", "HEAD", "-s", "source"]
    ours = timed(*build, "--work", "work", "-d", "ours")
    packaging = sum(map(float, re.findall(r"(?:Install each|with CPack).* ([0-9.]+) s$", Path("log").read_text(), re.MULTILINE)))

    # The peers need a spec and a changelog with the version in them, so they get berth-build's, untimed.
    timed(*build, "--formats", "tar,dsc", "-d", "given")
    timed("dpkg-source", "--extract", *Path("given").glob("*.dsc"), "tree")
    tarball = run(BERTH_BUILD, "meta", "-s", "source", "tarball").strip()
    theirs = (timed("git", "-C", "source", "-c", "tar.tar.bz2.command=bzip2", "archive", "-o", os.path.abspath(tarball), "HEAD")
              + timed("rpmbuild", "-ta", "--nodeps", "--define", f"_topdir {os.getcwd()}/rpm", f"given/{tarball}")
              + timed("env", "-C", "tree", "dpkg-buildpackage", "--no-sign"))
    yield Figure("Berth's tarball, RPMs and DEBs", ours, "s", theirs, "rpmbuild and dpkg")

    settings = ["RPM_COMPONENT_INSTALL=ON", "DEB_COMPONENT_INSTALL=ON", "PACKAGE_CONTACT=bench", "DEBIAN_PACKAGE_SHLIBDEPS=ON",
                "SET_DESTDIR=ON", "PACKAGE_RELOCATABLE=OFF"]
    cpack = timed("env", "-C", "tree/build", "cpack", "-G", "RPM;DEB", *(f"-DCPACK_{setting}" for setting in settings))
    yield Figure("the packaging alone", packaging, "s", cpack, "plain cpack", 1)
