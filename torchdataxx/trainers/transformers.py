"""transformers' trainers, with samplers of stacked batches as `train_dataset` and `eval_dataset`."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import transformers
from transformers.trainer_utils import get_last_checkpoint

from torchdataxx._C import BatchSampler, Sampler
from torchdataxx._files import write_atomically
from torchdataxx.trainers._all_ranks import gathered
from torchdataxx.trainers._evaluation import Evaluation
from torchdataxx.trainers._feed import Feed

__all__ = ["SamplerMixin", "Seq2SeqTrainer", "Trainer"]

STATE_FILE = "torchdataxx_state.json"

_Batch = dict[str, Any]
_Base = transformers.Trainer if TYPE_CHECKING else object

if not hasattr(transformers.Trainer, "get_resumed_dataloader"):
    raise ImportError(
        f"transformers {transformers.__version__} is too old to resume from a sampler's state; 5.27 is not"
    )


class _TrainerFeed(Feed):
    def __init__(self, sampler: Sampler, select: Callable[[_Batch], _Batch], is_restored: bool) -> None:
        super().__init__(sampler, sampler)
        self._select, self._has_place = select, is_restored

    def __iter__(self) -> Iterator[_Batch]:
        return map(self._select, super().__iter__())

    def set_epoch(self, epoch: int) -> None:
        """It counts only for a fresh sampler. The trainer takes it from its steps, which is wrong without len()."""
        if not self._has_place and self.stream._checkpoint().is_at_beginning:
            self.stream.set_epoch(epoch)
            self.restart()
        self._has_place = True


class SamplerMixin(_Base):  # type: ignore[misc,valid-type]
    """Goes before any subclass of `transformers.Trainer` among a class's bases. Other datasets work as before."""

    _feed: _TrainerFeed | None = None
    _checkpoint: Path | None = None

    def train(self, resume_from_checkpoint: Any = None, *arguments: Any, **options: Any) -> Any:
        folder = resume_from_checkpoint
        if folder is True:
            folder = get_last_checkpoint(self.args.output_dir)  # type: ignore[no-untyped-call]
        self._checkpoint = Path(folder) if folder and not self.args.ignore_data_skip else None
        self._feed = None
        return super().train(resume_from_checkpoint, *arguments, **options)

    def get_train_dataloader(self) -> Any:
        if isinstance(self.train_dataset, BatchSampler):
            raise TypeError("train_dataset gives lists of items; end its pipeline with .stack()")
        if not isinstance(self.train_dataset, Sampler):
            return super().get_train_dataloader()
        if not self.is_in_train:
            return _TrainerFeed(self.train_dataset, self._model_inputs, is_restored=False)
        if self._feed is None:  # callbacks may ask again
            if self._checkpoint:
                self.train_dataset.load_state_dict(_read_state(self._checkpoint))
            self._feed = _TrainerFeed(self.train_dataset, self._model_inputs, self._checkpoint is not None)
        return self._feed

    def get_resumed_dataloader(self, dataloader: Any, num_batches: int) -> Any:
        return dataloader if dataloader is self._feed else super().get_resumed_dataloader(dataloader, num_batches)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Every rank calls it as the first step of a checkpoint, so a finished one always has the state."""
        if self._feed is not None and _internal_call and output_dir:
            state = gathered(self._feed.state_dict())
            if self.args.should_save:
                Path(output_dir).mkdir(parents=True, exist_ok=True)
                write_atomically(Path(output_dir, STATE_FILE), [json.dumps(state).encode()])
        super().save_model(output_dir, _internal_call)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        dataset = self.eval_dataset if eval_dataset is None else eval_dataset
        if isinstance(dataset, str):
            dataset = self.eval_dataset[dataset]
        return self._evaluation(dataset) if isinstance(dataset, Sampler) else super().get_eval_dataloader(eval_dataset)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        if isinstance(test_dataset, Sampler):
            return self._evaluation(test_dataset)
        return super().get_test_dataloader(test_dataset)

    def evaluation_loop(self, dataloader: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(dataloader, Evaluation):
            self.gather_function = dataloader.gather  # the loop sets it back
        return super().evaluation_loop(dataloader, *arguments, **options)

    def _evaluation(self, sampler: Sampler) -> Evaluation:
        return Evaluation(sampler, self._model_inputs)

    def _model_inputs(self, batch: _Batch) -> _Batch:
        if not self.args.remove_unused_columns:
            return batch
        self._set_signature_columns_if_needed()
        return {name: value for name, value in batch.items() if name in self._signature_columns}


class Trainer(SamplerMixin, transformers.Trainer):
    """`transformers.Trainer`, which also takes samplers."""

    if TYPE_CHECKING:

        def __init__(self, *arguments: Any, **options: Any) -> None: ...


class Seq2SeqTrainer(SamplerMixin, transformers.Seq2SeqTrainer):
    """`transformers.Seq2SeqTrainer`, which also takes samplers."""

    if TYPE_CHECKING:

        def __init__(self, *arguments: Any, **options: Any) -> None: ...


def _read_state(checkpoint: Path) -> Any:
    if not (checkpoint / STATE_FILE).exists():
        raise ValueError(
            f"'{checkpoint}' has no {STATE_FILE}, so it was saved by another trainer; "
            "set ignore_data_skip=True to resume from the start of its epoch"
        )
    return json.loads((checkpoint / STATE_FILE).read_text())
