"""All that the package takes from torch beyond its public interface.

Each function checks what it relies on. Where a release of torch fails a check, tensors are copied and work takes
longer, but no result changes.
"""

from __future__ import annotations

import ctypes
import functools
import sys
import weakref
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch

_TORCH_ALIGNMENT = 64

_fresh_storages: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()


def note_fresh(tensor: torch.Tensor) -> None:
    """Records that torch has just allocated the tensor. Pinned or device memory doesn't show that by itself."""
    _fresh_storages.add(tensor.untyped_storage())


def owns_storage(tensor: object, lent_by_us: bool) -> bool:
    """Whether the caller's reference to a tensor or array is the only way to its memory. In doubt it is not."""
    import torch

    if not isinstance(tensor, torch.Tensor):
        import numpy as np

        return isinstance(tensor, np.ndarray) and tensor.flags.owndata
    if tensor.layout != torch.strided or not _can_count_users() or not _is_only_user(tensor):
        return False
    if lent_by_us:
        return True
    storage = tensor.untyped_storage()
    if storage in _fresh_storages:
        return True
    # Most borrowed memory gives itself away by its address, which spares it the slower refusal below.
    if not tensor.is_cpu or storage.data_ptr() % _TORCH_ALIGNMENT != 0:
        return False
    return _can_tell_borrowed_memory() and _is_allocated_by_torch(tensor)


def _is_only_user(tensor: torch.Tensor) -> bool:
    import torch

    storage = tensor.untyped_storage()
    unshared = object()
    return (
        tensor._use_count() == 1  # type: ignore[attr-defined]  # a DLPack consumer would be another
        and torch._C._storage_Use_Count(storage._cdata) == 2  # the tensor, and `storage` here
        and sys.getrefcount(storage) <= sys.getrefcount(unshared) + _references_from_torch()
    )


@functools.cache
def _references_from_torch() -> int:
    """Some releases hold the Python object of a storage that is in use."""
    import torch

    tensor = torch.empty(1, device="cpu")
    storage = tensor.untyped_storage()
    unshared = object()
    return sys.getrefcount(storage) - sys.getrefcount(unshared)


@functools.cache
def _can_count_users() -> bool:
    import torch

    try:
        if not _is_only_user(torch.empty(1, device="cpu")):
            return False
        for share in (torch.Tensor.detach, torch.Tensor.untyped_storage, torch.Tensor.__dlpack__):
            tensor = torch.empty(1, device="cpu")
            other_user = share(tensor)
            if _is_only_user(tensor):
                return False
            del other_user
    except (AttributeError, TypeError, RuntimeError):
        return False
    return True


def _is_allocated_by_torch(tensor: torch.Tensor) -> bool:
    """torch refuses a copy-on-write clone of memory that it has borrowed, as from NumPy. The clone copies nothing."""
    import torch

    try:
        torch._lazy_clone(tensor)
    except RuntimeError:
        return False
    # The clone is gone, so asking for the address makes the memory ordinary again, in place.
    return tensor.data_ptr() != 0


@functools.cache
def _can_tell_borrowed_memory() -> bool:
    import numpy as np
    import torch
    from torch.utils.dlpack import from_dlpack

    own, array = torch.empty(1, device="cpu"), np.empty(1)
    address = own.data_ptr()
    borrowed = (torch.from_numpy(array), from_dlpack(array), torch.frombuffer(array, dtype=torch.uint8))
    try:
        knows_own = _is_allocated_by_torch(own) and own.data_ptr() == address
        return knows_own and not any(map(_is_allocated_by_torch, borrowed))
    except (AttributeError, TypeError):
        return False


def forbid_resizing(tensor: torch.Tensor) -> None:
    """Keeps `resize_` from moving a CPU tensor's memory. torch offers that only as it lends the memory to NumPy.

    If that should stop working, a view still notices at its next use that the memory has moved.
    """
    import torch

    storage = tensor.untyped_storage()
    if storage.resizable():
        torch.empty(0, dtype=torch.uint8, device="cpu").set_(storage).numpy()  # as bytes, since NumPy has no bfloat16


def torch_library() -> str:
    """The file through which torch's C functions are found. Callers do without one that is missing."""
    import torch

    return str(torch._C.__file__)


def prepare_worker() -> None:
    """Keeps torch from starting a team of threads in this one. `torch.set_num_threads` would affect other threads."""
    if "torch" not in sys.modules:
        return
    import torch

    torch.get_num_threads()  # torch sets a thread up at its first call, which would undo what follows
    library = ctypes.CDLL(torch_library())
    for name in ("omp_set_num_threads", "MKL_Set_Num_Threads_Local"):
        if hasattr(library, name):
            getattr(library, name)(1)
