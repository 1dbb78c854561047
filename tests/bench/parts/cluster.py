"""Running jobs, on one node that claims 32 CPUs. Under tests/daemons/with-postgres, also on PostgreSQL."""
import os
import signal
import statistics
import subprocess
import time
from argparse import Namespace
from pathlib import Path
from typing import Callable, Iterator

from .harness import BERTH, BIN, Figure, Readings, array_rate, drain, figures, is_slurm, milliseconds, on_cluster, require_no_failure, run, seconds

JOBS = 2000
BARE = "bare processes, jobs/s"


def write_script() -> None:
    Path("job.sh").write_text("#!/bin/sh\ntrue\n")
    os.chmod("job.sh", 0o755)


def for_each(count: int, at_once: int, *command: str) -> None:
    subprocess.run(["xargs", f"-P{at_once}", "-I{}", *command], check=True, text=True,
                   input="".join(f"{i}\n" for i in range(count)), stdout=subprocess.DEVNULL)


def fill_queue(count: int) -> None:
    """With held jobs."""
    write_script()
    if is_slurm():
        for_each(count, 8, "sbatch", "-o", "/dev/null", "--hold", "-J", "job{}", "job.sh")
    else:
        run(BIN / "fill-queue", count)
    assert run("squeue", "-h").count("\n") == count


def read_rates() -> Readings:
    write_script()
    bare, array = zip(*[(JOBS / seconds(lambda: for_each(JOBS, 32, "./job.sh")), array_rate(JOBS)) for _ in range(1 if is_slurm() else 5)])
    single = seconds(lambda: (for_each(JOBS, 1, "sbatch", "-o", "/dev/null", "job.sh"), drain()))
    require_no_failure()
    held = seconds(lambda: for_each(JOBS, 1, "sbatch", "-o", "/dev/null", "--hold", "job.sh"))
    return {BARE: statistics.median(bare), "an array, jobs/s": statistics.median(array), "single sbatch calls, jobs/s": JOBS / single,
            "held sbatch calls in sequence, calls/s": JOBS / held}


def time_to_start(runs: int = 20, *options: str) -> float:
    waits = []
    os.mkfifo("started")
    for _ in range(runs):
        time.sleep(0.05)
        start = time.perf_counter()
        with subprocess.Popen(["sbatch", *options, "-Q", "-o", "/dev/null", "--wrap", ": > started"]):
            Path("started").read_text()
            waits.append(time.perf_counter() - start)
    os.unlink("started")
    return 1000 * statistics.median(waits)


def read_latency() -> Readings:
    return {"srun true, ms": milliseconds("srun -Q true", 100), "from sbatch to the job's start, ms": time_to_start()}


def read_preemption() -> Readings:
    waits = []
    for _ in range(5):
        run("sbatch", "-p", "low", "--exclusive", "-o", "/dev/null", "--wrap", ": > holding; exec sleep 600")
        while not Path("holding").exists():
            time.sleep(0.01)
        os.unlink("holding")
        waits.append(time_to_start(1, "-p", "high"))
        drain()
    return {"from sbatch to the start, by preempting a job, ms": statistics.median(waits)}


def controller_pid() -> int:
    return int(Path(os.environ["WITH_SLURM_DIR"] + "/slurmctld.pid" if is_slurm() else os.environ["BERTH_DIR"] + "/controller.pid").read_text())


def restart() -> float:
    """From the old controller's end to the new one's first answer. Slurm gets to save its state first."""
    old = controller_pid()
    os.kill(old, signal.SIGTERM if is_slurm() else signal.SIGKILL)
    while is_slurm() and Path(f"/proc/{old}/cmdline").exists() and Path(f"/proc/{old}/cmdline").read_bytes():
        time.sleep(0.002)
    start = time.perf_counter()
    if is_slurm():
        subprocess.Popen(["slurmctld", "-D"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while ":6817 " not in run("ss", "-Hltn"):  # its commands would wait a second before they try again
            time.sleep(0.005)
    assert run("squeue", "-h", "-j", "1")
    return time.perf_counter() - start


def read_queue(pending: int) -> Readings:
    fill_queue(pending)
    readings = {f"squeue of {pending:,} jobs, ms": milliseconds("squeue", 5)}
    status = Path(f"/proc/{controller_pid()}/status").read_text()
    readings["the controller that holds them, MiB"] = int(status.split("VmRSS:")[1].split()[0]) / 1024
    readings["its restart, ms"] = 1000 * statistics.median(restart() for _ in range(3))
    if not is_slurm():
        loops = [subprocess.Popen(["sh", "-c", "while squeue; do :; done"], stdout=subprocess.DEVNULL, start_new_session=True) for _ in range(20)]
        readings["from sbatch to the start, beside 20 squeue loops, ms"] = time_to_start()
        for loop in loops:
            os.killpg(loop.pid, signal.SIGKILL)
    return readings


def compare(options: Namespace, function: Callable[..., Readings], *arguments: object) -> Iterator[Figure]:
    ours = on_cluster([BERTH, "up"], function, *arguments)
    if bare := ours.pop(BARE, None):
        yield Figure("an array", ours["an array, jobs/s"], "jobs/s", bare, "its script under xargs", 0.75)
    if url := os.environ.get("BERTH_TEST_DATABASE"):
        other = on_cluster([BERTH, "up", "--set", f"DatabaseURL={url}"], function, *arguments)
        yield from figures({name: other[name] for name in ours}, ours, "SQLite, not PostgreSQL", 0.5)
    yield from figures(ours, on_cluster([options.slurm], function, *arguments) if options.slurm else {})


def rates(options: Namespace) -> Iterator[Figure]:
    return compare(options, read_rates)


def latency(options: Namespace) -> Iterator[Figure]:
    return compare(options, read_latency)


def preemption(options: Namespace) -> Iterator[Figure]:
    lines = ["PreemptType=preempt/partition_prio", "PreemptMode=CANCEL", "PartitionName=low Nodes=ALL PriorityTier=1",
             "PartitionName=high Nodes=ALL PriorityTier=2"]

    def read(launcher: list[object], option: str) -> Readings:
        return on_cluster([*launcher, *(word for line in lines for word in (option, line))], read_preemption)

    return figures(read([BERTH, "up"], "--set"), read([options.slurm], "--conf") if options.slurm else {})


def queue(options: Namespace) -> Iterator[Figure]:
    return compare(options, read_queue, options.pending)
