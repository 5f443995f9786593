"""Packing on a Ray cluster."""

import logging
import os
import site
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torchdataxx.cli.jobs import Job, Outcome, pack_shard


def on_ray(jobs: Iterable[Job], address: str, advance: Callable[[int], None]) -> Iterator[Outcome]:
    """One shard a task. Every node needs this package, and the corpus and the output folder at the same paths."""
    with ray_cluster(address) as ray:
        task = ray.remote(pack_shard)
        pending: deque[tuple[Any, int]] = deque()

        def oldest() -> Outcome:
            reference, n_clips = pending.popleft()
            try:
                outcome: Outcome = ray.get(reference)
            except ray.exceptions.RayError as error:
                raise RuntimeError(f"packing failed on the cluster: {getattr(error, 'cause', None) or error}") from None
            advance(n_clips)
            return outcome

        for job in jobs:
            pending.append((task.remote(job), len(job.items)))
            if len(pending) > 2 * max(1, ray.cluster_resources().get("CPU", 0)):
                yield oldest()
        while pending:
            yield oldest()


@contextmanager
def ray_cluster(address: str) -> Iterator[Any]:
    """Gives the module `ray`, connected. The address "local" starts a cluster that only this machine can reach."""
    with tempfile.TemporaryDirectory() as home, _environment(_private_cluster(home) if address == "local" else {}):
        try:
            import ray
        except ImportError:
            raise ImportError("--ray needs Ray: pip install 'torchdataxx[ray]'") from None
        options: dict[str, Any] = {"include_dashboard": False} if address == "local" else {}
        ray.init(address, logging_level=logging.ERROR, **options)
        try:
            yield ray
        finally:
            ray.shutdown()


def _private_cluster(home: str) -> dict[str, str]:
    # Even with usage statistics off, Ray asks the clouds' metadata servers where it runs, unless it finds this file.
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": home,
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        # On every system, this keeps Ray on the loopback interface.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = os.environ.copy()
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
