"""Under transformers' real Trainer. On two ranks, each runs this file as a program."""

import itertools
import logging

import pytest
import torch
import transformers
from training_data import ENDLESS, KINDS, N_CLIPS, pipeline, plain_loop, rows, run_as_rank, validation

import torchdataxx as tdx
from torchdataxx.trainers.transformers import STATE_FILE, Trainer

pytestmark = pytest.mark.filterwarnings("ignore")


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.seen = []

    def forward(self, n, duration):  # so the field "key" must be left out
        if self.training:
            self.seen.append(n.tolist())
        return {"loss": (self.weight * duration).sum().float(), "logits": n[:, None].float()}


def fit(batches, folder, resume=None, evaluation=None, **options):
    def metrics(prediction):
        validated.append(sorted(prediction.predictions[:, 0].astype(int).tolist()))
        return {}

    validated, model = [], Model()
    usual = {"eval_strategy": "epoch", "save_steps": 1, "use_cpu": True, "report_to": [], "disable_tqdm": True}
    arguments = transformers.TrainingArguments(str(folder), label_names=["duration"], **usual | options)
    evaluation = validation() if evaluation is None else evaluation
    trainer = Trainer(model, arguments, train_dataset=batches, eval_dataset=evaluation, compute_metrics=metrics)
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train(resume and str(resume))
    return model.seen, validated


def check_resumes(kind, shards, folder, steps, **options):
    seen, validated = fit(pipeline(kind, shards), folder, **options)
    resumed = {
        step: fit(pipeline(kind, shards), folder, folder / f"checkpoint-{step}", **options | {"save_strategy": "no"})[0]
        for step in steps
    }
    return seen, validated, resumed


@pytest.mark.parametrize("kind", KINDS)
def test_it_trains_validates_and_resumes_exactly(kind, shards, tmp_path):
    expected, length = plain_loop(kind, shards, 40)
    steps = (1, 5, length - 1, length, length + 1, 2 * length) if length else (1, 5, 20)
    seen, validated, resumed = check_resumes(kind, shards, tmp_path, steps, max_steps=40)
    assert seen == expected
    assert all(resumed[step] == seen[step:] for step in steps)
    assert validated == [list(range(11))] * (-(-40 // length) if length else 1)


@pytest.mark.parametrize("kind", ["bucketed", "uncounted"])
def test_it_resumes_from_an_epochs_end_with_accumulated_gradients(kind, shards, tmp_path):
    length = plain_loop(kind, shards, 3)[1]
    updates = -(-length // 5)
    options = {"max_steps": 3 * updates, "gradient_accumulation_steps": 5, "save_strategy": "epoch"}
    seen, validated, resumed = check_resumes(kind, shards, tmp_path, [updates], **options)
    assert seen == plain_loop(kind, shards, 3 * length)[0] and len(validated) == 3
    assert resumed[updates] == seen[length:]


def test_skipped_batches_are_not_decoded(tmp_path):
    def batches():
        clips = tdx.immediate_dataset(rows()).permute_sample(seed=0, epochs=1).bucket_by_duration(60.0)
        return clips.map(lambda item: decoded.append(item["n"]) or item).stack()

    decoded = []
    fit(batches(), tmp_path, num_train_epochs=1)
    decoded.clear()
    seen, _ = fit(batches(), tmp_path, tmp_path / "checkpoint-9", num_train_epochs=1)
    assert decoded == list(itertools.chain(*seen)) != []


def test_smaller_batches_lose_no_clip(shards, tmp_path):
    before = fit(pipeline("bucketed", shards), tmp_path, max_steps=9)[0]
    after = fit(pipeline("bucketed", shards, max_total=25.0), tmp_path, tmp_path / "checkpoint-9", max_steps=90)[0]
    clips = list(itertools.chain(*before, *after))
    assert sorted(clips[:N_CLIPS]) == sorted(clips[N_CLIPS : 2 * N_CLIPS]) == list(range(N_CLIPS))


def test_a_checkpoint_without_the_state_is_refused_unless_skipping_is_off(shards, tmp_path):
    seen, _ = fit(pipeline("finite", shards), tmp_path, num_train_epochs=2)
    (tmp_path / "checkpoint-14" / STATE_FILE).unlink()
    with pytest.raises(ValueError, match="ignore_data_skip"):
        fit(pipeline("finite", shards), tmp_path, tmp_path / "checkpoint-14", num_train_epochs=2)
    again, _ = fit(
        pipeline("finite", shards), tmp_path, tmp_path / "checkpoint-14", num_train_epochs=2, ignore_data_skip=True
    )
    assert again == seen[12:22]


def test_a_callback_may_ask_for_the_loader_and_metrics_may_go_by_batch(shards, tmp_path):
    class Curious(transformers.TrainerCallback):
        def on_step_end(self, *_, **__):
            assert len(trainer.get_train_dataloader()) == 12

    def metrics(prediction, compute_result):
        counted.append(len(prediction.predictions))
        return {"clips": sum(counted)} if compute_result else {}

    counted, options = [], {"num_train_epochs": 1, "save_steps": 5, "use_cpu": True, "label_names": ["duration"]}
    arguments = transformers.TrainingArguments(str(tmp_path), batch_eval_metrics=True, **options)
    trainer = Trainer(
        Model(), arguments, train_dataset=pipeline("finite", shards), compute_metrics=metrics, callbacks=[Curious()]
    )
    trainer.train()
    assert trainer.evaluate(validation())["eval_clips"] == 11 and len(list(trainer.get_train_dataloader())) == 12
    assert (
        fit(pipeline("finite", shards), tmp_path, tmp_path / "checkpoint-10", num_train_epochs=1)[0]
        == trainer.model.seen[10:]
    )


def test_other_datasets_work_as_before(tmp_path):
    items = list(rows(16).values())
    seen, validated = fit(items, tmp_path, evaluation=items, num_train_epochs=1)
    assert sorted(itertools.chain(*seen)) == validated[0] == list(range(16))


def on_each_rank(shards, folder):
    logging.disable(logging.WARNING)
    report = {kind: check_resumes(kind, shards, folder / kind, (4, 6, 7), max_steps=15) for kind in KINDS}
    whole = tdx.immediate_dataset(rows(11)).iterate().batch(4).stack()
    for name, evaluation in (("one batch", validation(1)), ("undistributed", whole)):
        report[name] = fit(pipeline("finite", shards), folder / "other", evaluation=evaluation, max_steps=1)[1]
    return report


@pytest.mark.parametrize("kind", KINDS)
def test_two_ranks_see_their_shares_and_resume(kind, shards, two_ranks):
    for rank, report in enumerate(two_ranks[1]):
        seen, validated, resumed = report[kind]
        expected, length = plain_loop(kind, shards, 15, rank, 2)
        assert seen == expected and all(again == seen[int(step) :] for step, again in resumed.items())
        assert validated == [list(range(11))] * (1 if kind in ENDLESS else -(-15 // length))


def test_two_ranks_evaluate_each_clip_once_however_the_batches_fall(two_ranks):
    for report in two_ranks[1]:
        assert (report["one batch"], report["undistributed"]) == ([[0]], [list(range(11))])


if __name__ == "__main__":
    run_as_rank(on_each_rank)
