"""Mistakes that show only in where a sampler is drawn from, and that would silently repeat or lose data."""

import logging
import sys
import traceback

from ._C import BatchSampler, Sampler


def register_as_iterable_dataset() -> None:
    """So that a DataLoader iterates over a sampler, and doesn't index it."""
    from torch.utils.data import IterableDataset

    IterableDataset.register(Sampler)
    IterableDataset.register(BatchSampler)


def check_draw(is_first: bool, is_inherited: bool, is_restored: bool, is_shuffled: bool, is_distributed: bool) -> None:
    from torch import distributed
    from torch.utils.data import get_worker_info

    if is_inherited and get_worker_info():
        raise RuntimeError(
            "each DataLoader worker would yield all of this sampler's items; "
            "use num_workers=0, and end the pipeline with .queue() to work in parallel"
        )
    if is_restored and _is_called_by_accelerate("DataLoaderDispatcher", "DataLoaderShard"):
        raise RuntimeError(
            "a DataLoader that Accelerate has prepared reads ahead and counts epochs of its own, so it would not go on "
            "from the restored state; loop over the sampler itself"
        )
    if not (distributed.is_available() and distributed.is_initialized() and distributed.get_world_size() > 1):
        return
    is_shared_out = _is_called_by_accelerate("DataLoaderDispatcher", "IterableDatasetShard")
    if is_distributed and is_shared_out:
        raise RuntimeError(
            "Accelerate would share out a stream that distribute() has already shared out, and lose most of it; "
            "loop over the sampler itself, with no DataLoader, or use the Trainer in torchdataxx.trainers.transformers"
        )
    if is_first and is_shuffled and not is_distributed and not is_shared_out:
        logging.getLogger("torchdataxx").warning(
            "This sampler has no distribute(), so each of the %d ranks draws from the whole dataset, and with one seed "
            "gets the same batches. That is right only if the ranks hold parts of one model.",
            distributed.get_world_size(),
        )


def _is_called_by_accelerate(*class_names: str) -> bool:
    """A prepared DataLoader tells its dataset nothing, so only the callers show it."""
    module = sys.modules.get("accelerate.data_loader")
    if module is None:
        return False
    frames = (frame for frame, _ in traceback.walk_stack(None) if frame.f_globals is vars(module))
    return any(type(frame.f_locals.get("self")).__name__ in class_names for frame in frames)
