"""Each of the cluster's commands on four nodes: with a tenth of the pending jobs beside Slurm, and with all of them."""
import subprocess
from argparse import Namespace
from typing import Iterator

from .cluster import fill_queue
from .harness import BERTH, Figure, Readings, array_rate, drain, figures, growth, is_slurm, milliseconds, on_cluster, run, seconds

LIKE_SLURM = [
    "squeue", "squeue --long --sort=-i", "squeue --start", "squeue -j 7", "squeue -t running", "sinfo", "sinfo -N --long",
    "scontrol show job", "scontrol show job 7", "scontrol show node", "scontrol show config", "scontrol update JobId=7 TimeLimit=5",
    "scontrol hold 8", "sacctmgr list account", "sacctmgr -i modify account lab set Fairshare=2", "sacct -s pd -S now-1hour -E now",
    "sacct -j 7", "sreport user top", "salloc -Q true", "srun -Q -N4 true", "sbatch -Q -W -o /dev/null --wrap true", "sstat -a -j {running}",
    "scontrol reconfigure"]
UNDO = {"scontrol update JobId=7 TimeLimit=5": "scontrol update JobId=7 TimeLimit=6",
        "scontrol hold 8": "scontrol release 8",
        "sacctmgr -i modify account lab set Fairshare=2": "sacctmgr -i modify account lab set Fairshare=3"}
BERTH_ALONE = [
    "squeue --json", "sprio", "sshare", "berth why 7", "berth config list", "qstat", "qstat -f", "qstat -F json", "qstat -Q", "pbsnodes -a",
    "bjobs", "bjobs -json", "bhosts", "bqueues", "showq", "diagnose -f"]


def read_commands(pending: int) -> Readings:
    fill_queue(pending)
    run("scontrol", "update", "JobId=8", "StartTime=now+1days")
    run("sacctmgr", "-i", "add", "account", "lab")
    running = run("sbatch", "--parsable", "-o", "/dev/null", "--wrap", "srun sleep 1000").strip()
    readings = {}
    for command in LIKE_SLURM + ([] if is_slurm() else BERTH_ALONE):
        options = [f"--prepare={UNDO[command]}"] if command in UNDO else []
        readings[f"{command.format(running='JOB')}, ms"] = milliseconds(command.format(running=running), 5, "--warmup=1", *options)
    readings["scancel of them all, ms"] = 1000 * seconds(lambda: (subprocess.run(["scancel", "--me"], check=True), drain()))
    return readings


def read_named_tasks(count: int) -> Readings:
    """As a workflow tool asks after its tasks: each by name."""
    array_rate(2 * count)
    held = run("sbatch", "--parsable", "--hold", f"--array=1-{2 * count}", "--wrap", "true").strip()
    forms = {"sacct": "-j1_{}", "bjobs": "1[{}]", "squeue": held + "_{}"}
    return {f"{command}, ms": 1000 * seconds(lambda: run(command, *map(form.format, range(1, 2 * count, 2)))) for command, form in forms.items()}


def measure(options: Namespace) -> Iterator[Figure]:
    few, many = (on_cluster([BERTH, "up"], read_named_tasks, count) for count in (1000, 10_000))
    for figure, later in zip(figures(few), many.values()):
        yield growth(f"{figure.work} of 10,000 named tasks", figure.ours, later)
    tenth = options.pending // 10
    small, large = (on_cluster([BERTH, "up"], read_commands, count, nodes=4) for count in (tenth, 10 * tenth))
    theirs = on_cluster([options.slurm, "--accounting"], read_commands, tenth, nodes=4) if options.slurm else {}
    for figure, later in zip(figures(small, theirs), large.values()):
        yield growth(f"{10 * tenth:,} jobs: {figure.work}", figure.ours, later)
        figure.work = f"{tenth:,} jobs: {figure.work}"
        yield figure
