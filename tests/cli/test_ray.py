import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")

# Every Python process of the cluster loads this. It stops, and records, any attempt to reach another host.
GUARD = """
import os, sys

def guard(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in (None, "localhost", "127.0.0.1", "::1"):
        with open(os.path.join(os.path.dirname(__file__), "hosts"), "a") as log:
            print(host, file=log)
        raise OSError("only the loopback interface may be used")

sys.addaudithook(guard)
"""

WITH_AN_ADDRESS = """
import subprocess, sys
from torchdataxx.cli.cluster import ray_cluster

with ray_cluster("local") as ray:
    address = ray.get_runtime_context().gcs_address
    assert address.startswith("127.0.0.1:")
    subprocess.run([sys.executable, "-m", "torchdataxx", *sys.argv[1:], "--ray", address], check=True)
"""


@pytest.mark.parametrize(
    ("program", "options"),
    [(["-m", "torchdataxx"], ["--ray", "local"]), (["-c", WITH_AN_ADDRESS], [])],
    ids=["local", "address"],
)
def test_ray_gives_the_same_bytes_and_stays_on_this_machine(run, manifest, tmp_path, program, options):
    (tmp_path / "sitecustomize.py").write_text(GUARD)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *filter(None, sys.path)])}
    settings = ["--shard-minutes", "0.1", "--sample-rate", "22050", "--phonemize"]
    run("pack", manifest, tmp_path / "here", *settings)
    command = [sys.executable, *program, "pack", manifest, tmp_path / "ray", *settings, *options]
    subprocess.run(command, env=environment, check=True, timeout=300)
    here, on_ray = ({file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in ("here", "ray"))
    assert here == on_ray
    assert not (tmp_path / "hosts").exists()
