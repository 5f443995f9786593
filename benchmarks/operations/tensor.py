"""`torchdataxx.tensor` beside the same calls in torch, which keeps all its threads."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils import dlpack

import torchdataxx as tdx
from torchdataxx import functional as F
from torchdataxx import tensor

Case = tuple[str, Callable[[], object], Callable[[], object]]

SIZES = (16, 5_000, 150_000, 12_000_000)
CASTS = [
    (torch.float32, torch.float32),
    (torch.int16, torch.float32),
    (torch.float32, torch.int16),
    (torch.float32, torch.float16),
    (torch.float16, torch.float32),
    (torch.float32, torch.bfloat16),
    (torch.bfloat16, torch.float16),
    (torch.float64, torch.float32),
    (torch.int64, torch.int32),
    (torch.float32, torch.int64),
    (torch.float32, torch.bool),
]
PERMUTED = [
    ((4, 5), (1, 0)),
    ((80, 300), (1, 0)),
    ((1024, 1024), (1, 0)),
    ((3001, 2003), (1, 0)),
    ((2, 8_000), (1, 0)),
    ((2, 2_000_000), (1, 0)),
    ((2_000_000, 2), (1, 0)),
    ((32, 900, 80), (0, 2, 1)),
    ((32, 900, 80), (1, 0, 2)),
    ((16, 3, 200, 200), (0, 2, 3, 1)),
]


def noise(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return (torch.randn(shape) * 100).to(dtype)


def agreeing(name: str, ours: Callable[[], Any], obvious: Callable[[], Any]) -> Case:
    assert torch.equal(dlpack.from_dlpack(ours()), dlpack.from_dlpack(obvious())), name
    return name, ours, obvious


def copying(name: str, target: torch.Tensor, source: torch.Tensor) -> Case:
    """Both sides use the same memory, since where it lies affects the speed."""
    ours = partial(tensor.from_dlpack(target).copy_, tensor.from_dlpack(source))
    assert torch.equal(dlpack.from_dlpack(ours()).clone(), target.zero_().copy_(source)), name
    return f"copy_ {name}", ours, partial(target.copy_, source)


def calls() -> Iterator[Case]:
    theirs, array = noise(4, 6), np.zeros((4, 6))
    ours = tensor.from_dlpack(theirs)
    yield "shape", lambda: ours.shape, lambda: theirs.shape
    yield "strides", lambda: ours.strides, lambda: theirs.stride()
    yield "dtype", lambda: ours.dtype, lambda: theirs.dtype
    yield "device", lambda: ours.device, lambda: theirs.device
    yield "size(1)", lambda: ours.size(1), lambda: theirs.size(1)
    for query in ("numel", "data_ptr", "is_contiguous", "is_pinned", "contiguous"):
        yield f"{query}()", getattr(ours, query), getattr(theirs, query)
    yield agreeing("to('cpu')", lambda: ours.to("cpu"), lambda: theirs.to("cpu"))
    yield agreeing("view(2, -1)", lambda: ours.view(2, -1), lambda: theirs.view(2, -1))
    yield agreeing("permute(1, 0)", lambda: ours.permute(1, 0), lambda: theirs.permute(1, 0))
    yield agreeing("as_strided", lambda: ours.as_strided((3, 3), (2, 1)), lambda: theirs.as_strided((3, 3), (2, 1)))
    yield "empty(4, 6)", lambda: tensor.empty(4, 6), lambda: torch.empty(4, 6)
    yield agreeing("from_dlpack(torch)", partial(tensor.from_dlpack, theirs), partial(dlpack.from_dlpack, theirs))
    yield agreeing("from_dlpack(NumPy)", partial(tensor.from_dlpack, array), partial(dlpack.from_dlpack, array))
    yield agreeing("export to torch", partial(dlpack.from_dlpack, ours), partial(dlpack.from_dlpack, theirs))
    yield agreeing("export to NumPy", partial(np.from_dlpack, ours), partial(np.from_dlpack, theirs))
    other = noise(4, 6)
    yield agreeing("copy_ from a torch tensor", partial(ours.copy_, other), partial(theirs.copy_, other))


def copies() -> Iterator[Case]:
    for size in SIZES:
        yield agreeing(f"zeros({size})", partial(tensor.zeros, size), partial(torch.zeros, size))
        yield agreeing(f"ones({size})", partial(tensor.ones, size), partial(torch.ones, size))
        for source, target in CASTS:
            name = f"{source} to {target} [{size}]".replace("torch.", "")
            yield copying(name, noise(size, dtype=target), noise(size, dtype=source))
        yield copying(f"one channel of [{size}, 2]", noise(size), noise(size, 2)[:, 0])
        yield copying(f"int16 channel of [{size}, 2] to float32", noise(size), noise(size, 2, dtype=torch.int16)[:, 0])
        yield copying(f"two channels of [{size}, 3]", noise(size, 2), noise(size, 3)[:, :2])
        yield copying(f"mono into [{size}, 2]", noise(size, 2), noise(size, 1))
        yield copying(f"a row into [{size // 16}, 80]", noise(size // 16, 80), noise(80))
        yield copying(f"16 columns of [{size // 16}, 40]", noise(size // 16, 16), noise(size // 16, 40)[:, :16])


def transposes() -> Iterator[Case]:
    for shape, dims in PERMUTED:
        for dtype in (torch.float32, torch.int16, torch.bfloat16):
            permuted = noise(*shape, dtype=dtype).permute(dims)
            name = f"contiguous() of {dtype} {list(shape)} permuted {dims}".replace("torch.", "")
            yield agreeing(name, tensor.from_dlpack(permuted).contiguous, permuted.contiguous)


def rolling(name: str, wave: torch.Tensor, dim: int) -> Case:
    roll = F.roll("wave", dim, 1)
    return agreeing(f"roll {name} on {dim}", lambda: roll({"wave": wave})["wave"], lambda: wave.roll(1, dim))


def stacking(name: str, waves: list[torch.Tensor]) -> Case:
    batches = tdx.immediate_dataset({f"{n:02}": {"n": n} for n in range(len(waves))}).iterate()
    stacked = batches.map(lambda item: {"wave": waves[item["n"]]}).batch(len(waves)).stack()
    pad = partial(torch.nn.utils.rnn.pad_sequence, waves, batch_first=True)
    return agreeing(f"stack {name}", lambda: next(iter(stacked))["wave"], pad)


def stereo() -> Iterator[Case]:
    for name, wave in [("[200000, 2]", noise(200_000, 2)), ("transposed [2, 200000]", noise(2, 200_000).T)]:
        yield rolling(name, wave, 0)
        yield rolling(name, wave, 1)
        yield stacking(f"16 of {name}", [wave[1000 * n :] for n in range(16)])


def cases(folder: Path) -> Iterator[Case]:
    for group in (calls, copies, transposes, stereo):
        yield from group()
