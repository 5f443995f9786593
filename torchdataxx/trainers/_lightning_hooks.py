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

_State = dict[str, Any]

_log = logging.getLogger("torchdataxx")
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
    """It has no `sampler`, so Lightning doesn't name the epoch. Its count runs ahead after some restores."""

    # After some restores, Lightning also runs an epoch that it had already finished once more.
    repeats_finished_epoch = False
    n_trained_before = 0
    last_gathered: _State

    def __iter__(self) -> Iterator[Any]:
        return iter(()) if self.repeats_finished_epoch else super().__iter__()

    def load_state_dict(self, state_dict: _State) -> None:
        self.stream.load_state_dict(state_dict)
        self.restart()

    def count_from_here(self, trainer: Any) -> None:
        self.n_drawn, self.n_trained_before = 0, _progress(trainer).total.processed

    def trained_state(self, trainer: Any) -> _State:
        n_trained = _progress(trainer).total.processed - self.n_trained_before
        return self.state_dict(n_ahead=max(self.n_drawn - n_trained, 0))


class SamplerHooks:
    def __init__(self) -> None:
        self._saved: list[_State] = []  # in the checkpoint that is being resumed
        self._left_off: list[_State] = []  # by loaders that Lightning may replace
        self._at_end: list[_State] = []  # since validate() and test() make Lightning forget its loaders
        self._is_at_start = self._may_be_alone = False

    def on_load_checkpoint(self, trainer: Any, module: Any, checkpoint: dict[str, Any]) -> None:
        self._saved = checkpoint.get(_KEY, []) if trainer.state.fn == "fit" else []

    def on_train_start(self, trainer: Any, module: Any) -> None:
        self._is_at_start, self._may_be_alone = True, False
        self._left_off, self._at_end = [], []
        if any(map(_sampler_in, _loaders(trainer))):
            trainer.fit_loop.setup_data()  # if it is about to ask for new loaders, no hook would follow
        self._take_over(trainer)
        self._saved = []

    def on_train_epoch_start(self, trainer: Any, module: Any) -> None:
        for feed in [] if self._is_at_start else _feeds(trainer):
            feed.repeats_finished_epoch = False
            if trainer.overfit_batches and feed.stream._is_finite:
                feed.stream.set_epoch(0)
            feed.end_epoch(_progress(trainer).current.processed)
            feed.count_from_here(trainer)
        self._take_over(trainer)  # it may have asked for new loaders

    def on_train_epoch_end(self, trainer: Any, module: Any) -> None:
        self._is_at_start = False
        if trainer.reload_dataloaders_every_n_epochs:
            self._left_off = [feed.trained_state(trainer) for feed in _feeds(trainer)]

    def on_train_end(self, trainer: Any, module: Any) -> None:
        self._at_end = [self._state_of_all_ranks(feed, trainer) for feed in _feeds(trainer)]

    def on_exception(self, trainer: Any, module: Any, exception: BaseException) -> None:
        self._may_be_alone = not isinstance(exception, SystemExit)  # on SIGTERM, Lightning stops all ranks together

    def on_save_checkpoint(self, trainer: Any, module: Any, checkpoint: dict[str, Any]) -> None:
        states = {feed: self._state_of_all_ranks(feed, trainer) for feed in _feeds(trainer)}
        if saved := list(states.values()) or self._at_end:
            checkpoint[_KEY] = saved
        if not states:
            return
        # Lightning loads its own list before this callback can step in, so that must suit the loaders as they come.
        checkpoint["loops"]["fit_loop"]["state_dict"]["combined_loader"] = [
            states[loader] if isinstance(loader, _LightningFeed) else loader.state_dict()
            for loader in _loaders(trainer)
            if hasattr(loader.loader if isinstance(loader, _LightningFeed) else loader, "load_state_dict")
        ]

    def _state_of_all_ranks(self, feed: _LightningFeed, trainer: Any) -> _State:
        state = feed.trained_state(trainer)
        if not self._may_be_alone:
            feed.last_gathered = gathered(state)
            return feed.last_gathered
        # The others may never answer. From an earlier place they repeat some batches, and lose none.
        return state | {"ranks": feed.last_gathered["ranks"] | state["ranks"]} if "ranks" in state else state

    def _take_over(self, trainer: Any) -> None:
        """Puts a feed in the place of each sampler, at the position that the trainer has reached."""
        loop, loaders = trainer.fit_loop, _loaders(trainer)
        samplers = {index: sampler for index, loader in enumerate(loaders) if (sampler := _sampler_in(loader))}
        if not samplers or not _is_supported(loop):
            return
        saved, left_off = iter(self._saved), iter(self._left_off)
        for index, sampler in samplers.items():
            sampler._return_to(sampler._checkpoint_at_loop_start())  # Lightning has begun a loop, and may have drawn
            feed = loaders[index] = _LightningFeed(sampler, loaders[index])
            if _is_mid_epoch(trainer):
                _resume_epoch(feed, trainer, next(saved, None))
            else:
                _begin_epoch(feed, trainer, next(saved, None), next(left_off, None))
            feed.count_from_here(trainer)
            feed.last_gathered = gathered(feed.state_dict())
        if trainer.current_epoch == 0 or loop.is_resuming or loop.epoch_loop.restarting:
            iter(loop._data_fetcher)  # otherwise Lightning is about to


def _is_mid_epoch(trainer: Any) -> bool:
    epoch_loop = trainer.fit_loop.epoch_loop
    stopped_on_last_batch = epoch_loop.restarted_on_train_batch_end and _progress(trainer).is_last_batch
    return bool(epoch_loop.restarting and not stopped_on_last_batch)


def _resume_epoch(feed: _LightningFeed, trainer: Any, saved: _State | None) -> None:
    if saved:
        feed.load_state_dict(saved)
    if feed.stream._is_finite:
        feed.stream.set_epoch(feed.stream.epoch)  # it means the rest of that epoch, even if that is nothing
    n_done = _progress(trainer).current.processed
    feed.restart(n_done)
    feed.repeats_finished_epoch = n_done >= trainer.num_training_batches


def _begin_epoch(feed: _LightningFeed, trainer: Any, saved: _State | None, left_off: _State | None) -> None:
    if not saved and not feed.stream._checkpoint().is_at_beginning:
        return  # the program has put it somewhere, or an earlier loop has
    if state := saved or left_off:
        try:
            feed.load_state_dict(state)
            return feed.end_epoch(_progress(trainer).current.processed)
        except ValueError as refusal:
            if not trainer.reload_dataloaders_every_n_epochs:  # with that, each epoch may have its own pipeline
                _log.warning("The training data starts afresh at epoch %d, since %s.", trainer.current_epoch, refusal)
    feed.stream.set_epoch(trainer.current_epoch)
    feed.restart()


def _sampler_in(loader: object) -> Sampler | BatchSampler | None:
    found = loader.dataset if isinstance(loader, DataLoader) else loader
    return found if isinstance(found, Sampler | BatchSampler) else None


def _loaders(trainer: Any) -> list[Any]:
    """The list that Lightning draws from. `trainer.train_dataloader` doesn't see changes to it."""
    return getattr(getattr(trainer.fit_loop, "_combined_loader", None), "flattened", [])


def _feeds(trainer: Any) -> list[_LightningFeed]:
    return [loader for loader in _loaders(trainer) if isinstance(loader, _LightningFeed)]


def _progress(trainer: Any) -> Any:
    return trainer.fit_loop.epoch_loop.batch_progress


def _is_supported(loop: object) -> bool:
    try:
        _RELIED_ON(loop)
    except AttributeError as error:
        _log.warning("This release of Lightning may lose or repeat a batch when it resumes; 2.6 doesn't (%s).", error)
        return False
    return True
