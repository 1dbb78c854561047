"""`berth inventory`, and a cluster from its start until it has listed the vnodes and stopped. Each node has 4 NUMA nodes, 16
compute units and 32 threads, in BASIL 1.4. The stand-in for apbasil only copies a file."""
import os
from argparse import Namespace
from pathlib import Path
from typing import Iterator

from .harness import BERTH, Figure, cost, growth, run, seconds, within

NODES = 30_000
UNIT = '<ComputeUnit ordinal="0">\n<ProcessorArray>\n<Processor ordinal="0"/>\n<Processor ordinal="1"/>\n</ProcessorArray>\n</ComputeUnit>\n'
MEMORY = '<MemoryArray><Memory type="OS" page_size_kb="4" page_count="2097152"/></MemoryArray>'
SEGMENT = f'<Segment ordinal="0"><ComputeUnitArray>{UNIT * 4}</ComputeUnitArray>{MEMORY}<LabelArray/></Segment>\n'
SOCKET = f'<Socket ordinal="0" architecture="x86_64" clock_mhz="2300"><SegmentArray>{SEGMENT * 2}</SegmentArray></Socket>\n'


def write_reply(count: int) -> None:
    with open("reply", "w") as reply:
        reply.write('<BasilResponse protocol="1.4"><ResponseData status="SUCCESS" method="QUERY"><Inventory mpp_host="cray"><NodeArray>\n')
        for nid in range(count):
            reply.write(f'<Node node_id="{nid}" name="c0-0c0s1n0" architecture="XT" role="BATCH" state="UP"><SocketArray>{SOCKET * 2}</SocketArray></Node>\n')
        reply.write("</NodeArray><ReservationArray/></Inventory></ResponseData></BasilResponse>\n")


def read(count: int, is_per_numa_node: bool) -> tuple[float, float, float]:
    write_reply(count)
    settings = ["--set", f"AlpsClient={os.getcwd()}/apbasil", "--set", f"vnode_per_numa_node={is_per_numa_node}"]
    alone, memory = cost(BERTH, "inventory", *settings)
    idle: list[str] = []
    whole = seconds(lambda: idle.append(run(BERTH, "up", *settings, "--", "sinfo", "-h", "-t", "idle", "-o", "%D")))
    assert int(idle[0]) == run(BERTH, "inventory", *settings).count("\n")
    return alone, memory, 1000 * whole


def measure(_: Namespace) -> Iterator[Figure]:
    Path("apbasil").write_text('#!/bin/sh\nexec cat "${0%/*}/reply"\n')
    os.chmod("apbasil", 0o755)
    for mode, what in (False, f"{NODES:,} nodes"), (True, f"{4 * NODES:,} NUMA nodes"):
        small, large = read(NODES // 10, mode), read(NODES, mode)
        yield within(f"berth inventory of {what}", large[0], "ms", 2000)
        yield growth(f"berth inventory of {what}", small[0], large[0])
        yield growth(f"berth inventory of {what}", small[1], large[1], "MiB")
        yield growth(f"a cluster of {what}: start, sinfo and stop", small[2], large[2])
