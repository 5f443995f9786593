"""How many cores this process may use, which under a scheduler is fewer than the machine has."""

import os


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
