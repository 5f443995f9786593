"""Pictures of items and batches. matplotlib and torch are imported when one is drawn."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from torch import Tensor

Item = Mapping[str, Any]

_MOST_CHANNELS = 8  # a matrix with more columns holds features, unless its name says that it is a wave
_MOST_POINTS = 4000
_TEXT_FIELDS = ("key", "speaker", "text", "ipa")


@dataclass(frozen=True)
class _Clip:
    fields: Item
    lengths: Mapping[str, int]  # of the tensors that `stack` has padded


def show(
    item_or_batch: Item | Sequence[Item], path: str | os.PathLike[str] | None = None, *, max_items: int = 4
) -> Figure:
    """Draws the waves, features and text of an item, or of a batch's first items, and returns the matplotlib figure.

    It is saved to `path` if there is one, and shown otherwise. Each item is a column, and its padding is grey.

    >>> figure = tdx.show(F.read_audio_transform()({"path": "speech.wav", "text": "Hello."}), "clip.png")
    >>> [axes.get_ylabel() for axes in figure.axes]
    ['wave']
    """
    if max_items < 1:
        raise ValueError(f"max_items must be positive, not {max_items}")
    clips = _clips_in(item_or_batch, max_items)
    names = list(dict.fromkeys(name for clip in clips for name in clip.fields if _is_drawn(clip.fields[name])))
    if not names:
        raise ValueError("there is no wave and no features to show; read the audio first, with F.read_audio_transform")
    try:
        from matplotlib import pyplot
        from matplotlib.figure import Figure
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("show needs matplotlib: pip install 'torchdataxx[plot]'") from error

    width = max(9.0, 4.5 * len(clips))
    make_figure = pyplot.figure if path is None else Figure
    figure: Figure = make_figure(figsize=(width, 1 + 1.9 * len(names)), layout="constrained")
    grid = figure.subplots(len(names), len(clips), squeeze=False)
    for clip, column in zip(clips, grid.T, strict=True):
        title = _caption(clip.fields, characters=int(12 * width / len(clips)))
        column[0].set_title(title, loc="left", fontsize=9, parse_math=False)
    for name, row in zip(names, grid, strict=True):
        row[0].set_ylabel(name, parse_math=False)
        for clip, axes in zip(clips, row, strict=True):
            _draw(axes, clip, name)
    _share_scales(grid, names)

    if path is None:
        pyplot.show()
    else:
        figure.savefig(path)
    return figure


def _clips_in(item_or_batch: Item | Sequence[Item], most: int) -> list[_Clip]:
    if isinstance(item_or_batch, list | tuple):
        return [_Clip(_with_tensors(item), {}) for item in item_or_batch[:most]]
    batch = _with_tensors(item_or_batch)
    lengths = {name: batch[f"{name}_lens"] for name in batch if _ndim(batch.get(f"{name}_lens")) == 1}
    if not lengths:
        return [_Clip(batch, {})]
    size = len(next(iter(lengths.values())))
    columns = {name: value for name, value in batch.items() if isinstance(value, list) or _ndim(value) > 0}
    return [
        _Clip(
            {name: values[row] for name, values in columns.items() if len(values) == size},
            {name: int(values[row]) for name, values in lengths.items()},
        )
        for row in range(min(size, most))
    ]


def _with_tensors(item: object) -> dict[str, Any]:
    import torch

    if not isinstance(item, Mapping):
        raise TypeError(f"show takes an item or a batch, such as sampler.sample(), not {type(item).__name__}")
    return {
        name: torch.as_tensor(value).detach().cpu() if hasattr(value, "__dlpack__") else value
        for name, value in item.items()
    }


def _ndim(value: object) -> int:
    return getattr(value, "ndim", 0)


def _is_drawn(value: Any) -> bool:
    return _ndim(value) in (1, 2) and not value.is_complex()


def _is_wave(name: str) -> bool:
    return "wav" in name or "audio" in name


def _caption(fields: Item, characters: int) -> str:
    texts = [f"{name}: {fields[name]}" for name in _TEXT_FIELDS if name in fields]
    return "\n".join(textwrap.fill(text[:1000], characters, max_lines=3, placeholder=" …") for text in texts)


def _draw(axes: Axes, clip: _Clip, name: str) -> None:
    if not _is_drawn(tensor := clip.fields.get(name)) or tensor is None or tensor.numel() == 0:
        axes.set_axis_off()
        return
    length = clip.lengths.get(name, len(tensor))
    rate = _rate_of(clip.fields, name)
    if tensor.ndim == 2 and tensor.size(1) > _MOST_CHANNELS and not _is_wave(name):
        extent = (0, max(length, 1), 0, tensor.size(1))
        axes.imshow(
            tensor[: max(length, 1)].float().numpy().T, origin="lower", aspect="auto", extent=extent, cmap="magma"
        )
        axes.set_xlabel("frames")
    else:
        _draw_lines(axes, _as_floats(tensor[:length], name), rate or 1)
        axes.set_xlabel("seconds" if rate else "index")
    if length < len(tensor):
        axes.axvspan(length / (rate or 1), len(tensor) / (rate or 1), color="0.88", linewidth=0)
    axes.set_xlim(0, len(tensor) / (rate or 1))


def _rate_of(fields: Item, name: str) -> float | None:
    if not _is_wave(name):
        return None
    rate = fields.get(name.replace("wave", "sr") if "wave" in name else "sr", fields.get("sr"))
    return None if rate is None else float(rate)


def _as_floats(tensor: Tensor, name: str) -> Tensor:
    import torch

    if _is_wave(name) and tensor.dtype in (torch.int16, torch.int32):
        return tensor / -torch.iinfo(tensor.dtype).min
    return tensor.float()


def _draw_lines(axes: Axes, values: Tensor, rate: float) -> None:
    import torch
    from torch.nn.functional import max_pool1d

    channels = values.T if values.ndim == 2 else values[None]
    alpha = 1 if len(channels) == 1 else 0.6
    if len(values) <= _MOST_POINTS:
        axes.plot(torch.arange(len(values)) / rate, channels.T, linewidth=0.8, alpha=alpha)
        return
    # The outline of a long wave looks the same, and costs the same at any length.
    step = -(-len(values) // _MOST_POINTS)
    lows, highs = -max_pool1d(-channels, step, ceil_mode=True), max_pool1d(channels, step, ceil_mode=True)
    times = torch.arange(lows.size(1)) * step / rate
    for number, (low, high) in enumerate(zip(lows, highs, strict=True)):
        axes.fill_between(times, low, high, color=f"C{number}", linewidth=0.5, alpha=alpha)


def _share_scales(grid: Any, names: list[str]) -> None:
    """So that levels can be compared: all waves get one scale, and each field of features one range of colours."""
    waves = [axes for name, row in zip(names, grid, strict=True) if _is_wave(name) for axes in row if axes.has_data()]
    reach = max((abs(limit) for axes in waves for limit in axes.get_ylim()), default=1)
    for axes in waves:
        axes.set_ylim(-reach, reach)
    for row in grid:
        images = [image for axes in row for image in axes.images]
        limits = [limit for image in images for limit in image.get_clim()]
        for image in images:
            image.set_clim(min(limits), max(limits))
