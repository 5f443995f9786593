"""What Lightning needs beyond a sampler's own methods. It loads this callback by itself, through an entry point.

Left alone, it would save only rank 0's state, save it one batch late where it reads ahead, not load it at the end of an
epoch, and keep a batch that it read before naming the epoch. No public hook reaches those, so this file, and no other,
uses its fit loop. It does nothing unless the training data is a sampler.
"""

import logging
import operator
from collections.abc import Iterator
from typing import Any

from torch.utils.data import DataLoader

from torchdataxx._C import BatchSampler, Sampler
from torchdataxx.trainers._all_ranks import gathered
from torchdataxx.trainers._feed import Feed

_KEY = "torchdataxx"
_RELIED_ON = operator.attrgetter(
    "_combined_loader.flattened",
    "_data_fetcher",
    "is_resuming",
    "epoch_loop.restarting",
    "epoch_loop.restarted_on_train_batch_end",
    "epoch_loop.batch_progress.is_last_batch",
)


class _LightningFeed(Feed):
    # After some restores, Lightning runs an epoch that it had already finished once more.
    repeats_finished_epoch = False
    n_trained_before = 0

    def __iter__(self) -> Iterator[Any]:
        return iter(()) if self.repeats_finished_epoch else super().__iter__()

    def __getattr__(self, name: str) -> Any:
        """For programs that look at `trainer.train_dataloader`."""
        return getattr(vars(self).get("loader"), name)

    @property
    def sampler(self) -> None:
        """Keeps Lightning from naming the epoch, since its count runs ahead after some restores."""

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.stream.load_state_dict(state_dict)
        self.restart()


class SamplerHooks:
    def __init__(self) -> None:
        self._saved: list[dict[str, Any]] = []
        self._is_at_start = False

    def on_load_checkpoint(self, trainer: Any, module: Any, checkpoint: dict[str, Any]) -> None:
        self._saved = checkpoint.get(_KEY, []) if trainer.state.fn == "fit" else []

    def on_train_start(self, trainer: Any, module: Any) -> None:
        self._is_at_start = True
        if any(map(_sampler_in, _loaders(trainer))):
            trainer.fit_loop.setup_data()  # if it is about to ask for new loaders, no hook would follow
        self._take_over(trainer)

    def on_train_epoch_start(self, trainer: Any, module: Any) -> None:
        for feed in [] if self._is_at_start else _feeds(trainer):
            feed.repeats_finished_epoch = False
            feed.end_epoch(_progress(trainer).current.processed)
            _count_from_here(feed, trainer)
        self._take_over(trainer)  # it may have asked for new loaders

    def on_train_epoch_end(self, trainer: Any, module: Any) -> None:
        self._is_at_start, self._saved = False, []

    def on_save_checkpoint(self, trainer: Any, module: Any, checkpoint: dict[str, Any]) -> None:
        states = {}
        for feed in _feeds(trainer):
            n_trained = _progress(trainer).total.processed - feed.n_trained_before
            states[feed] = gathered(feed.state_dict(n_ahead=max(feed.n_drawn - n_trained, 0)))
        if not states:
            return
        checkpoint[_KEY] = list(states.values())
        # Lightning loads its own list before this callback can step in, so that must suit the loaders as they come.
        checkpoint["loops"]["fit_loop"]["state_dict"]["combined_loader"] = [
            states[loader] if isinstance(loader, _LightningFeed) else loader.state_dict()
            for loader in _loaders(trainer)
            if hasattr(loader.loader if isinstance(loader, _LightningFeed) else loader, "load_state_dict")
        ]

    def _take_over(self, trainer: Any) -> None:
        """Puts a feed in the place of each sampler, at the position that the trainer has reached."""
        loop, loaders = trainer.fit_loop, _loaders(trainer)
        new = {
            index: _LightningFeed(sampler, loader)
            for index, loader in enumerate(loaders)
            if (sampler := _sampler_in(loader))
        }
        if not new or not _is_supported(loop):
            return
        if self._saved and len(self._saved) != len(new):
            raise ValueError(f"the checkpoint has {len(self._saved)} samplers, but the training data has {len(new)}")
        for number, feed in enumerate(new.values()):
            _position(feed, trainer, self._saved[number] if self._saved else None)
        loop._combined_loader.flattened = [new.get(index, loader) for index, loader in enumerate(loaders)]
        if trainer.current_epoch == 0 or loop.is_resuming or loop.epoch_loop.restarting:
            iter(loop._data_fetcher)  # otherwise Lightning is about to


def _position(feed: _LightningFeed, trainer: Any, state: dict[str, Any] | None) -> None:
    epoch_loop, progress = trainer.fit_loop.epoch_loop, _progress(trainer)
    stopped_on_last_batch = epoch_loop.restarted_on_train_batch_end and progress.is_last_batch
    is_mid_epoch = epoch_loop.restarting and not stopped_on_last_batch
    period = trainer.reload_dataloaders_every_n_epochs
    if period and trainer.current_epoch % period == 0 and not is_mid_epoch:
        state = None  # it is of the last epoch's loader, which may have been another pipeline
    if state:
        feed.load_state_dict(state)
    if is_mid_epoch:
        feed.stream.set_epoch(feed.stream.epoch)  # it means the rest of that epoch, even if that is nothing
        feed.restart()
        feed.repeats_finished_epoch = progress.current.processed >= trainer.num_training_batches
    elif state:
        feed.end_epoch(progress.current.processed)
    else:
        feed.stream.set_epoch(trainer.current_epoch)
        feed.restart()
    _count_from_here(feed, trainer)


def _count_from_here(feed: _LightningFeed, trainer: Any) -> None:
    feed.n_drawn, feed.n_trained_before = 0, _progress(trainer).total.processed


def _sampler_in(loader: object) -> Sampler | BatchSampler | None:
    found = loader.dataset if isinstance(loader, DataLoader) else loader
    return found if isinstance(found, Sampler | BatchSampler) else None


def _loaders(trainer: Any) -> list[Any]:
    return list(getattr(getattr(trainer.fit_loop, "_combined_loader", None), "flattened", []))


def _feeds(trainer: Any) -> list[_LightningFeed]:
    return [loader for loader in _loaders(trainer) if isinstance(loader, _LightningFeed)]


def _progress(trainer: Any) -> Any:
    return trainer.fit_loop.epoch_loop.batch_progress


def _is_supported(loop: object) -> bool:
    try:
        _RELIED_ON(loop)
    except AttributeError as error:
        message = "This release of Lightning may lose or repeat a batch when it resumes; 2.6 doesn't (%s)."
        logging.getLogger("torchdataxx").warning(message, error)
        return False
    return True
