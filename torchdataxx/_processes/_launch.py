"""Starts a worker: a fresh interpreter that finds the same modules as this one, and doesn't run the main script."""

import os
import sys

from torchdataxx import _C

_SOCKET = 3  # the worker's descriptor for it

# There is a worker for each core, so none may start a team of threads.
_ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "MKL_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "BLIS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMEXPR_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "RAYON_NUM_THREADS",
    ),
    "1",
)

_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"


def start_process(descriptor: int) -> int:
    folders = [folder for folder in sys.path if isinstance(folder, str)]
    options = ["-X", "faulthandler", "-X", f"utf8={sys.flags.utf8_mode}", *(f"-W{one}" for one in sys.warnoptions)]
    # The workers must agree on the hash of a text, and on the order of a set.
    environment = {"PYTHONHASHSEED": "0", **os.environ, **_ONE_THREAD}
    return os.posix_spawn(
        sys.executable,
        [sys.executable, "-u", *options, "-c", _PROGRAM, str(os.getpid()), *folders],
        environment,
        file_actions=[(os.POSIX_SPAWN_DUP2, descriptor, _SOCKET), (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
        setpgroup=0,  # so Ctrl-C reaches only the parent
    )


def serve(parent: int) -> None:
    os.closerange(_SOCKET + 1, os.sysconf("SC_OPEN_MAX"))  # what the parent's libraries have left inheritable
    os.set_inheritable(_SOCKET, False)
    del sys.argv[1:]
    _C._serve_parent(_SOCKET, parent)
