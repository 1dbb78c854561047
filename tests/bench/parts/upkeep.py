"""What an admin does, and what is done seldom: on a cluster of 4 nodes that has run 2,000 jobs, and on one ten times that."""
import os
import shutil
from argparse import Namespace
from pathlib import Path
from typing import Iterator

from .harness import BERTH, BERTH_BUILD, BIN, Figure, Readings, array_rate, cost, figures, growth, milliseconds, on_cluster, run, signing_key

# Each with what undoes it.
REPEATED = {
    "seff 1_1": "true", "berth vnodes": "true", "berth config diff 1": "true", "pversions --cluster": "true",
    "berth backup copy.db": "rm -f copy.db", "berth report {profiled}": "true", "sh5util -E -j {profiled}": "true",
    "srun -Q -t1 -N{nodes} --mpi=pmi2 true": "true", "srun -Q -t1 -N{nodes} --mpi=pmix true": "true",
    "qsub -h -- true": "true", "bsub -H true": "true", "sh -c 'qdel $(qsub -h -- true)'": "true",
    "bkill 0": "bsub -H true",
    "qmgr -c 'set node node1 comment=new'": "qmgr -c 'set node node1 comment=old'", "pbsnodes -o node1": "pbsnodes -r node1",
    "badmin hopen node1": "badmin hclose node1",
    "scontrol create ReservationName=r StartTime=now+1day Duration=10 Nodes=ALL Flags=MAINT": "scontrol delete ReservationName=r",
    "sh -c 'berth invite x | berth enrol --dir x --name x'": "rm -rf x", "berth import slurm.conf": "true"}
ONCE = ["patchinstall --cluster --silent {patch}", "patchinstall --cluster --silent -r 1", "sacctmgr archive dump PurgeJobAfter=0days"]


def read_upkeep(nodes: int, patch: str) -> Readings:
    array_rate(500 * nodes)
    profiled = run("srun", f"-N{nodes}", "--profile=task", "--acctg-freq=task=1", "sh", "-c", "sleep 3; echo $SLURM_JOB_ID").split()[0]
    run("sh5util", "-j", profiled)
    run("scontrol", "create", "ReservationName=r", "StartTime=now+1day", "Duration=10", "Nodes=ALL", "Flags=MAINT")
    Path("slurm.conf").write_text("".join(f"NodeName=n{i} CPUs={1 + i % 64}\n" for i in range(250 * nodes)) + "PartitionName=all Nodes=ALL\n")
    values = {"nodes": nodes, "profiled": profiled, "patch": patch}
    labels = {"nodes": "ALL", "profiled": "JOB", "patch": "PATCH"}
    readings = {}
    for command, undo in REPEATED.items():
        readings[f"{command.format(**labels)[:45]}, ms"] = milliseconds(command.format(**values), 5, f"--prepare={undo}")
    for command in ONCE:
        readings[f"{command.format(**labels)}, ms"] = cost(*command.format(**values).split())[0]
    readings["sacct --file, ms"] = milliseconds(["sacct", "-a", "-S", "now-1day", "--file", *Path().glob("*.archive")], 5)
    return readings


def measure(_: Namespace) -> Iterator[Figure]:
    for component in "common", "commands", "controller", "agent", "plugins", "hdf5", "pmix":
        run("cmake", "--install", BIN.parent, "--prefix", "tree", "--component", component, "--strip")
    shutil.copytree("tree", "new", symlinks=True)
    for daemon in Path("new/sbin").glob("berth-*"):
        daemon.write_bytes(daemon.read_bytes() + b"fixed")
    Path("fix.toml").write_text('build = 1\nfixes = ["F1"]\nabstract = "Benchmark"\n')
    with signing_key() as key:
        run(BERTH_BUILD, "patch", "--quiet", "--from", "tree", "--to", "new", "--fix", "fix.toml", "--sign", key, "-o", "fix.patch")
        run("gpg", "--output", "key", "--export")
    run("tree/bin/patchinstall", "--trust", "key")

    def read(nodes: int) -> Readings:
        launcher = ["env", f"PATH={os.path.abspath('tree/bin')}:{os.environ['PATH']}", "berth", "up",
                    "--set", "AcctGatherProfileType=hdf5", "--set", f"ProfileHDF5Dir={os.getcwd()}/profiles{nodes}"]
        return {"berth up -- true, ms": milliseconds([BERTH, "up", "--nodes", nodes, "--", "true"], 5),
                **on_cluster(launcher, read_upkeep, nodes, os.path.abspath("fix.patch"), nodes=nodes, cpus=2)}

    for figure, later in zip(figures(read(4)), read(40).values()):
        yield growth(f"40 nodes: {figure.work}", figure.ours, later)
