"""Runs programs on several ranks, over gloo on the loopback interface."""

import os
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def torchrun(*arguments, world_size=2):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        f"--nproc-per-node={world_size}",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT / "tests")]))
    loopback = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "PYTHONPATH": path}
    return subprocess.Popen(
        [*command, *map(str, arguments)], cwd=ROOT, env=os.environ | loopback, stdout=subprocess.PIPE, text=True
    )


def lines_of(process):
    printed = process.communicate(timeout=280)[0]
    assert process.returncode == 0
    return printed.splitlines()
