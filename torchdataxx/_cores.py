"""How many cores this process may use, which under a scheduler is fewer than the machine has."""

import math
import os
from pathlib import Path

_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def core_count() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A container's quota, as "150000 100000" for one and a half cores.
    quota, period = _QUOTA.read_text().split() if _QUOTA.exists() else ("max", "")
    return allowed if quota == "max" else min(allowed, math.ceil(int(quota) / int(period)))


def core_share() -> int:
    """This rank's part of those, where the ranks of one machine share them."""
    for name in ("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"):
        if os.environ.get(name):
            return max(core_count() // int(os.environ[name]), 1)
    if os.environ.get("SLURM_CPUS_PER_TASK") and "WORLD_SIZE" not in os.environ:
        return min(core_count(), int(os.environ["SLURM_CPUS_PER_TASK"]))
    # Lightning's launcher gives only the world size, and starts a rank for each GPU.
    import torch

    world_size = int(os.environ.get("WORLD_SIZE") or 1)
    return max(core_count() // min(world_size, torch.cuda.device_count() or world_size), 1)
