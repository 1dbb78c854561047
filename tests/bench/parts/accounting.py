"""Accounting and profiles. Slurm has slurmdbd."""
import os
import shutil
import subprocess
import time
from argparse import Namespace
from pathlib import Path
from typing import Callable, Iterator

from .harness import BERTH, BIN, TOP, Figure, Readings, array_rate, figures, in_turns, is_slurm, milliseconds, on_cluster, run, within

LOAD = str(TOP / "tests/daemons/accounting/load")
FILES = 1000


def read_accuracy() -> Readings:
    """The worst error over loads of several sizes, one after another and side by side."""
    cpu, memory = [], []
    for seconds, megabytes, count, joint in (1, 64, 1, ";"), (3, 1000, 1, ";"), (0.5, 200, 6, ";"), (2, 300, 4, "&"):
        Path("usage").unlink(missing_ok=True)
        job = run("sbatch", "--parsable", "-W", "--wrap", f"{LOAD} {seconds} {megabytes} usage {joint}" * count + " wait").strip()
        times, peaks = zip(*(map(float, line.split()) for line in Path("usage").read_text().splitlines()))
        total, peak = run("sacct", "-nXP", "--units=K", "-j", job, "-o", "totalcpu,maxrss").strip().split("|")
        cpu.append(abs(float(total.split(":")[1]) / sum(times) - 1))
        memory.append(abs(float(peak[:-1]) / (sum(peaks) if joint == "&" else max(peaks)) - 1))
    return {"CPU time": 100 * max(cpu), "peak memory": 100 * max(memory)}


def sampler_nanoseconds() -> int:
    """Of all threads of the processes that watch jobs, so no other cluster should run."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "comm").read_text().strip() in ("berth-step", "berth-plugins", "slurmstepd"):
                total += sum(int(thread.read_text().split()[0]) for thread in process.glob("task/*/schedstat"))
        except OSError:
            pass
    return total


def read_sampling() -> Readings:
    readings = {}
    for name, profile in ("sampling", "none"), ("profiling", "task"):
        if profile != "none" and is_slurm():
            continue
        with subprocess.Popen(["srun", "-n64", "--acctg-freq=task=1", f"--profile={profile}", "sleep", "38"]):
            time.sleep(5)
            before = sampler_nanoseconds()
            time.sleep(30)
            readings[f"{name} 64 tasks each second, % of core"] = (sampler_nanoseconds() - before) / 30e7
    return readings


def read_overhead() -> Readings:
    def rate_with(plugin: str) -> float:
        with open(os.environ["BERTH_DIR"] + "/berth.conf", "a") as config:
            print(f"JobAcctGatherType=jobacct_gather/{plugin}", file=config)
        run("scontrol", "reconfigure")
        return array_rate(3000)

    return dict(zip(["with", "without"], in_turns(5, lambda: rate_with("cgroup"), lambda: rate_with("none"))))


def read_listing() -> Readings:
    array_rate(10_000)
    while run("sacct", "-nXP", "-o", "state").count("COMPLETED") < 10_000:
        time.sleep(1)
    return {"sacct, 10,000 jobs, ms": milliseconds("sacct"),
            "sacct, 10,000 jobs with usage fields, ms": milliseconds("sacct -P -o jobid,elapsed,totalcpu,maxrss,averss,maxdiskread")}


def read_history(records: int) -> Readings:
    readings = {}
    for who, uid in ("an average user", 1500), ("one with a tenth", 1000):
        for when, days in ("last week", 15), ("a week long ago", 200):
            command = f"sacct -u {uid} -S now-{days}days -E now-{days - 7}days"
            jobs = run(*command.split(), "-nX").count("\n")
            readings[f"sacct: {who}, {when}: {jobs} jobs, ms"] = milliseconds(command)
    readings["sacct: one job by its id, ms"] = milliseconds(f"sacct -j {records // 20 * 10}")
    readings["sreport of everybody's month, ms"] = milliseconds("sreport user top Start=now-60days End=now-30days", 3)
    return readings


def read_merge(profiles: str, has_peer: bool) -> Readings:
    """One node's file of four tasks, under other names. Both programs get the same."""
    run("srun", "-n4", "--profile=task", "--acctg-freq=task=1", "sleep", "20")
    time.sleep(1)
    original = next(Path(profiles).glob("*/1_0_node1.h5"))
    folder = Path("pristine", original.parent.name)
    folder.mkdir(parents=True)
    for number in range(FILES):
        shutil.copy(original, folder / f"1_0_n{number}.h5")
    run("/usr/bin/python3", "-c", "import h5py, pathlib, sys\nfor path in pathlib.Path(sys.argv[1]).iterdir():\n"
        "  with h5py.File(path, 'r+', libver='v108') as file: file.move('node1', path.stem.split('_')[2])", folder)
    Path("slurm.conf").write_text("ClusterName=c\nSlurmctldHost=localhost\nAcctGatherProfileType=acct_gather_profile/hdf5\n")
    Path("acct_gather.conf").write_text(f"ProfileHDF5Dir={os.getcwd()}/inputs\n")
    os.environ["SLURM_CONF"] = os.path.abspath("slurm.conf")
    prepare = "--prepare=sh -c 'rm -rf inputs job_1.h5; cp -R pristine inputs; sync'"
    programs = {"ours": "sh5util", **({"theirs": "/usr/bin/sh5util"} if has_peer else {})}
    return {who: milliseconds(f"{program} -j 1 -p inputs", 7, prepare) for who, program in programs.items()}


def launcher() -> list[object]:
    return [BERTH, "up", "--dir", os.path.abspath("cluster"), "--set", "AcctGatherProfileType=hdf5", "--set", f"ProfileHDF5Dir={os.getcwd()}/profiles"]


def beside_slurm(options: Namespace, function: Callable[[], Readings], cpus: int) -> Iterator[Figure]:
    return figures(on_cluster(launcher(), function, cpus=cpus), on_cluster([options.slurm, "--accounting"], function, cpus=cpus) if options.slurm else {})


def accuracy(_: Namespace) -> Iterator[Figure]:
    errors = on_cluster(launcher(), read_accuracy)
    yield within("the worst error in CPU time", errors["CPU time"], "%", 2)
    yield within("the worst error in peak memory", errors["peak memory"], "%", 5)


def sampling(options: Namespace) -> Iterator[Figure]:
    return beside_slurm(options, read_sampling, 64)


def overhead(_: Namespace) -> Iterator[Figure]:
    rates = on_cluster(launcher(), read_overhead)
    yield Figure("an array with task accounting", rates["with"], "jobs/s", rates["without"], "one without", 0.9)


def listing(options: Namespace) -> Iterator[Figure]:
    return beside_slurm(options, read_listing, 32)


def history(options: Namespace) -> Iterator[Figure]:
    run(*launcher(), "--", "true")
    run(BIN / "fill-history", "cluster/state/berth.db", options.records)
    for figure in figures(on_cluster(launcher(), read_history, options.records)):
        yield within(figure.work, figure.ours, "ms", 100) if figure.work.startswith("sacct") else figure


def merge(options: Namespace) -> Iterator[Figure]:
    times = on_cluster(launcher(), read_merge, os.path.abspath("profiles"), bool(options.slurm))
    yield Figure(f"sh5util: merging {FILES:,} files", times["ours"], "ms", times.get("theirs"), "Slurm")
