"""Under the real Lightning. On two ranks, each runs this file as a program."""

import itertools
import logging
import warnings

import lightning
import pytest
import pytorch_lightning
import torch
from torch.utils.data import DataLoader
from training_data import ENDLESS, KINDS, N_CLIPS, numbers, pipeline, plain_loop, rows, run_as_rank, validation

import torchdataxx as tdx

pytestmark = pytest.mark.filterwarnings("ignore")
STEPS = 30


class Recording:
    def __init__(self, batches, validates=True, fails_at=None):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.batches, self.fails_at = batches, fails_at
        self.seen, self.epochs, self.validated = [], [], []
        if not validates:
            self.validation_step = None

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)

    def train_dataloader(self):
        return self.batches()

    def val_dataloader(self):
        return validation()

    def training_step(self, batch, index):
        if self.global_step == self.fails_at:
            raise MemoryError
        self.seen.append(batch["n"].tolist())
        self.epochs.append(self.current_epoch)
        return (self.weight * batch["duration"]).sum()

    def validation_step(self, batch, index):
        if not self.trainer.sanity_checking:
            self.validated += [(self.current_epoch, n) for n in batch["n"].tolist()]


class Model(Recording, lightning.LightningModule):
    pass


def fit(batches, folder=None, *, resume=None, validates=True, saves=None, **options):
    """With a folder, it saves there after every step and at every epoch's end."""
    model, callbacks = Model(batches, validates), []
    if folder:
        keep = {"dirpath": folder, "save_top_k": -1}
        callbacks = [
            lightning.pytorch.callbacks.ModelCheckpoint(filename="{step}", every_n_train_steps=saves or 1, **keep),
            lightning.pytorch.callbacks.ModelCheckpoint(filename="end-{step}", **keep),
        ]
    trainer(callbacks=callbacks, enable_checkpointing=bool(folder), **options).fit(model, ckpt_path=resume)
    return model


def trainer(package=lightning, **options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return package.Trainer(accelerator="cpu", **quiet, **{"enable_checkpointing": False} | options)


def step_of(checkpoint):
    return int(checkpoint.stem.partition("=")[2])


def check_resumes(batches, folder, chosen=lambda step: True, **options):
    """Returns the unbroken run, and what each resumed one saw."""
    unbroken = fit(batches, folder, **options)
    checkpoints = [path for path in sorted(folder.glob("*.ckpt")) if step_of(path) < len(unbroken.seen)]
    checkpoints = [path for path in checkpoints if path.stem.startswith("end") or chosen(step_of(path))]
    assert len(checkpoints) >= 3
    return unbroken, {path.stem: (step_of(path), fit(batches, resume=path, **options).seen) for path in checkpoints}


def assert_same_batches(unbroken, resumed):
    for name, (step, seen) in resumed.items():
        assert seen == unbroken[step:], name


@pytest.mark.parametrize("validates", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_a_run_that_counts_steps_resumes_from_any_checkpoint(kind, validates, shards, tmp_path):
    unbroken, resumed = check_resumes(lambda: pipeline(kind, shards), tmp_path, max_steps=STEPS, validates=validates)
    assert unbroken.seen == plain_loop(kind, shards, STEPS)[0]
    assert_same_batches(unbroken.seen, resumed)


@pytest.mark.parametrize("options", [{}, {"reload_dataloaders_every_n_epochs": 1}, {"validates": False}])
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in (*ENDLESS, "by class")])
def test_every_epoch_is_whole_new_and_validated_and_resumes(kind, options, shards, tmp_path):
    unbroken, resumed = check_resumes(lambda: pipeline(kind, shards), tmp_path, max_epochs=3, **options)
    epochs = [[batch for batch, at in zip(unbroken.seen, unbroken.epochs, strict=True) if at == e] for e in range(3)]
    assert all(sorted(itertools.chain(*epoch)) == list(range(N_CLIPS)) for epoch in epochs)
    assert epochs[0] != epochs[1] != epochs[2] != epochs[0]
    assert sorted(unbroken.validated) == list(
        itertools.product(range(3), range(11 if options.get("validates", True) else 0))
    )
    assert_same_batches(unbroken.seen, resumed)


@pytest.mark.parametrize("options", [{"max_epochs": 4}, {"max_steps": 16}])
@pytest.mark.parametrize("kind", KINDS)
def test_limited_epochs_get_new_batches_and_resume(kind, options, shards, tmp_path):
    unbroken, resumed = check_resumes(lambda: pipeline(kind, shards), tmp_path, limit_train_batches=4, **options)
    assert len({str(unbroken.seen[start : start + 4]) for start in range(0, 16, 4)}) == 4
    assert kind not in ENDLESS or unbroken.seen == plain_loop(kind, shards, 16)[0]
    assert_same_batches(unbroken.seen, resumed)


@pytest.mark.parametrize("seed", [1, 7])
def test_a_thousand_bucketed_clips_give_six_whole_and_validated_epochs(seed):
    model = fit(
        tdx.immediate_dataset(rows(1000)).permute_sample(seed=seed, epochs=1).bucket_by_duration(40.0).stack,
        max_epochs=6,
    )
    length = len(model.seen) // 6
    epochs = [tuple(itertools.chain(*model.seen[start : start + length])) for start in range(0, 6 * length, length)]
    assert len(set(epochs)) == 6 and all(sorted(epoch) == list(range(1000)) for epoch in epochs)
    assert {epoch for epoch, _ in model.validated} == set(range(6))


@pytest.mark.parametrize("kind", ["bucketed", "uncounted", "endless"])
def test_a_dataloader_around_the_sampler_resumes_too(kind, shards, tmp_path):
    unbroken, resumed = check_resumes(
        lambda: DataLoader(pipeline(kind, shards), batch_size=None),
        tmp_path,
        lambda step: step % 4 == 0,
        max_steps=STEPS,
    )
    assert unbroken.seen == plain_loop(kind, shards, STEPS)[0]
    assert_same_batches(unbroken.seen, resumed)


def test_each_epoch_may_have_a_pipeline_of_its_own(tmp_path):
    class Curriculum(Model):
        def train_dataloader(self):
            return (
                tdx.immediate_dataset(rows(12 * (self.current_epoch + 1)))
                .permute_sample(seed=0, epochs=1)
                .batch(6)
                .stack()
            )

    def run(resume=None):
        model = Curriculum(None)
        saver = lightning.pytorch.callbacks.ModelCheckpoint(tmp_path, "{step}", save_top_k=-1)
        options = {"max_epochs": 3, "reload_dataloaders_every_n_epochs": 1, "enable_checkpointing": True}
        trainer(callbacks=[saver], **options).fit(model, ckpt_path=resume)
        return model.seen

    unbroken = run()
    assert len(unbroken) == 2 + 4 + 6 and unbroken[2:] == run(tmp_path / "step=2.ckpt")


def test_a_source_without_a_seed_resumes_after_an_epoch(tmp_path):
    unbroken, resumed = check_resumes(
        lambda: tdx.immediate_dataset(rows()).permute_sample(epochs=1).batch(20).stack(), tmp_path, max_epochs=3
    )
    assert_same_batches(unbroken.seen, resumed)


@pytest.mark.parametrize("step", [0, 5])
@pytest.mark.parametrize("kind", ["bucketed", "endless"])
def test_the_batch_that_ran_out_of_memory_comes_again_in_smaller_ones(kind, step, shards, tmp_path):
    first = Model(lambda: pipeline(kind, shards), fails_at=step)
    with pytest.raises(MemoryError):
        saver = lightning.pytorch.callbacks.OnExceptionCheckpoint(tmp_path, "failed")
        trainer(callbacks=[saver], enable_checkpointing=True, default_root_dir=tmp_path, max_steps=99).fit(first)
    second = fit(lambda: pipeline(kind, shards, max_total=25.0), resume=tmp_path / "failed.ckpt", max_steps=120)
    clips = list(itertools.chain(*first.seen, *second.seen))
    assert sorted(clips[:N_CLIPS]) == sorted(clips[N_CLIPS : 2 * N_CLIPS]) == list(range(N_CLIPS))
    assert kind == "endless" or {epoch for epoch, _ in second.validated} >= {0, 1}


def test_two_samplers_of_different_lengths_resume(shards, tmp_path):
    class Pairs(Model):
        def training_step(self, batch, index):
            return super().training_step(
                {name: torch.cat([part[name] for part in batch]) for name in ("n", "duration")}, index
            )

    def run(resume=None):
        model = Pairs(lambda: [pipeline("bucketed", shards), pipeline("finite", shards)])
        saver = lightning.pytorch.callbacks.ModelCheckpoint(tmp_path, "{step}", every_n_train_steps=13, save_top_k=-1)
        trainer(callbacks=[saver], enable_checkpointing=True, max_epochs=3).fit(model, ckpt_path=resume)
        return model.seen

    assert run()[13:] == run(tmp_path / "step=13.ckpt")


def test_a_counted_and_an_uncounted_sampler_end_together(shards):
    class Pairs(Model):
        def training_step(self, batch, index):
            return super().training_step(batch[1], index)

    model = Pairs(lambda: [pipeline("finite", shards), pipeline("uncounted", shards)])
    trainer(max_epochs=2, max_steps=99).fit(model)
    assert model.seen == plain_loop("uncounted", shards, 24)[0]


@pytest.mark.parametrize("kind", ["bucketed", "uncounted", "endless"])
def test_a_sampler_goes_on_from_where_the_program_has_put_it(kind, shards):
    sampler, other = pipeline(kind, shards), pipeline(kind, shards)
    sampler.set_epoch(5), other.set_epoch(5)
    assert fit(lambda: sampler, max_steps=4).seen == numbers(itertools.islice(other, 4))
    sampler.load_state_dict(other.state_dict())
    restored = pipeline(kind, shards)
    restored.load_state_dict(other.state_dict())
    assert fit(lambda: sampler, max_steps=3).seen == numbers(itertools.islice(restored, 3))


@pytest.mark.parametrize("kind", ["bucketed", "uncounted"])
def test_peeks_between_epochs_change_nothing_and_set_epoch_wins(kind, shards):
    class Curious(Model):
        def on_train_epoch_end(self):
            next(iter(self.trainer.train_dataloader))

        def on_train_epoch_start(self):
            if self.current_epoch == 1:
                next(iter(self.trainer.train_dataloader))
            if self.current_epoch == 2:
                self.trainer.train_dataloader.set_epoch(0)

    model = Curious(lambda: pipeline(kind, shards))
    trainer(max_epochs=3).fit(model)
    expected, length = plain_loop(kind, shards, 99)
    assert model.seen == expected[: 2 * length] + expected[:length]


@pytest.mark.parametrize("is_one_object", [True, False])
def test_an_endless_stream_goes_on_through_reloads(is_one_object, shards, tmp_path):
    sampler = pipeline("endless", shards)
    options = {"max_epochs": 3, "limit_train_batches": 4, "reload_dataloaders_every_n_epochs": 1}
    model = fit(lambda: sampler if is_one_object else pipeline("endless", shards), tmp_path, **options)
    assert model.seen == plain_loop("endless", shards, 12)[0]
    assert (
        fit(lambda: pipeline("endless", shards), resume=tmp_path / "end-step=4.ckpt", **options).seen == model.seen[4:]
    )


@pytest.mark.parametrize("kind", ["bucketed", "endless"])
def test_a_checkpoint_after_a_separate_validation_still_has_the_position(kind, shards, tmp_path):
    first = fit(lambda: pipeline(kind, shards), max_steps=4)
    first.trainer.validate(first, verbose=False)
    first.trainer.save_checkpoint(tmp_path / "4.ckpt")
    second = fit(lambda: pipeline(kind, shards), resume=tmp_path / "4.ckpt", max_steps=9)
    assert first.seen + second.seen == plain_loop(kind, shards, 9)[0]


def test_overfitting_repeats_its_batches(shards):
    seen = fit(lambda: pipeline("finite", shards), overfit_batches=2, max_epochs=3).seen
    assert seen == 3 * seen[:2]


def test_the_data_may_change_at_the_end_of_an_epoch(tmp_path, caplog):
    def batches(count):
        return tdx.immediate_dataset(rows(count)).permute_sample(seed=0, epochs=1).batch(6).stack

    fit(batches(12), tmp_path, max_epochs=1)
    grown = fit(batches(18), resume=tmp_path / "end-step=2.ckpt", max_epochs=2)
    assert sorted(itertools.chain(*grown.seen)) == list(range(18)) and "had 12 items" in caplog.text
    with pytest.raises(ValueError, match="had 12 items"):
        fit(batches(18), resume=tmp_path / "step=1.ckpt", max_epochs=2)
    checkpoint = torch.load(tmp_path / "step=1.ckpt")
    del checkpoint["torchdataxx"], checkpoint["loops"]["fit_loop"]["state_dict"]["combined_loader"]
    torch.save(checkpoint, tmp_path / "afresh.ckpt")
    assert len(fit(batches(18), resume=tmp_path / "afresh.ckpt", max_epochs=2).seen) == 5


def test_the_package_pytorch_lightning_works_alike(shards, tmp_path):
    class OldModel(Recording, pytorch_lightning.LightningModule):
        pass

    first, second = (OldModel(lambda: pipeline("endless", shards)) for _ in range(2))
    stopped = trainer(pytorch_lightning, max_steps=5)
    stopped.fit(first)
    stopped.save_checkpoint(tmp_path / "5.ckpt")
    assert stopped.train_dataloader.stats().stages
    trainer(pytorch_lightning, max_steps=9).fit(second, ckpt_path=tmp_path / "5.ckpt")
    assert first.seen + second.seen == plain_loop("endless", shards, 9)[0]


def test_other_loaders_are_left_alone(tmp_path):
    loader = DataLoader([{"n": n, "duration": 1.0} for n in range(6)], batch_size=3)
    model = fit(lambda: loader, tmp_path, max_epochs=1)
    assert model.seen == numbers(loader) and model.trainer.train_dataloader is loader
    assert "torchdataxx" not in torch.load(tmp_path / "step=1.ckpt")


def on_each_rank(shards, folder):
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    report = {}
    for kind in KINDS:
        limit = {"max_steps": 15} if kind in ENDLESS else {"max_epochs": 3}
        options = {"devices": 2, "strategy": "ddp", "use_distributed_sampler": False} | limit
        unbroken, resumed = check_resumes(
            lambda kind=kind: pipeline(kind, shards), folder / kind, lambda step: step in (4, 6, 7, 8), **options
        )
        report[kind] = {"seen": unbroken.seen, "validated": unbroken.validated, "resumed": resumed}
    return report


@pytest.mark.parametrize("kind", KINDS)
def test_two_ranks_see_their_shares_and_resume(kind, shards, two_ranks):
    reports = [report[kind] for report in two_ranks[1]]
    for rank, report in enumerate(reports):
        expected, length = plain_loop(kind, shards, len(report["seen"]), rank, 2)
        assert report["seen"] == expected and len(expected) == (3 * length if length else 15)
        assert_same_batches(report["seen"], report["resumed"])
    validated = sorted(tuple(pair) for report in reports for pair in report["validated"])
    assert kind in ENDLESS or validated == list(itertools.product(range(3), range(11)))


@pytest.mark.parametrize("kind", ["bucketed", "shard stream"])
def test_one_rank_goes_on_from_the_checkpoint_of_two(kind, shards, two_ranks):
    folder, reports = two_ranks
    before = [n for report in reports for batch in report[kind]["seen"][:4] for n in batch]
    alone = fit(lambda: pipeline(kind, shards), resume=folder / kind / "step=4.ckpt", max_steps=150)
    clips = before + list(itertools.chain(*alone.seen))
    # A shard stream's ranks each held clips of several passes.
    assert set(clips[: N_CLIPS if kind == "bucketed" else None]) == set(range(N_CLIPS))


if __name__ == "__main__":
    run_as_rank(on_each_rank)
