"""Fine-tunes Whisper on English speech, and resumes from its last checkpoint if there is one.

python -m examples.whisper CORPUS --folder run
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torchmetrics.functional.text import word_error_rate

import torchdataxx as tdx
from torchdataxx import features
from torchdataxx import functional as F
from torchdataxx.trainers.transformers import Seq2SeqTrainer

from .common import command_line

IGNORED = -100  # the label that the loss leaves out


def prepared(batches: tdx.BatchSampler, tokenizer: Any) -> tdx.Sampler:
    def model_inputs(item: dict[str, Any]) -> dict[str, Any]:
        # The model puts the first token back by itself.
        labels = tokenizer(" " + item["text"].lower()).input_ids[1:]
        return {"input_features": item["mel"].T, "labels": torch.tensor(labels)}

    return (
        batches.map(F.read_audio_transform(mono=True, sample_rate=16000))
        .map(features.log_mel("whisper", pad_to=480_000))
        .map(model_inputs)
        .stack(pad_values={"labels": IGNORED})
        .queue()
    )


def words(tokenizer: Any, ids: Any) -> list[str]:
    texts = tokenizer.batch_decode(np.where(ids == IGNORED, tokenizer.eos_token_id, ids), skip_special_tokens=True)
    return [re.sub(r"[^\w' ]", " ", text.lower()) for text in texts]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="where the checkpoints go")
    parser.add_argument("--model", default="openai/whisper-tiny")
    parser.add_argument("--learning-rate", type=float, default=1e-5)
    options = parser.parse_args()

    tokenizer = transformers.WhisperTokenizer.from_pretrained(options.model, language="en", task="transcribe")
    model: Any = transformers.WhisperForConditionalGeneration.from_pretrained(options.model)
    model.generation_config.update(language="en", task="transcribe")

    training, validation = options.corpus.split(0.25)
    fits = F.in_range("duration", high=30.0)
    training_batches = training.permute_sample(seed=0, epochs=1).filter(fits).batch(4).distribute()
    validation_batches = validation.iterate().filter(fits).batch(4).distribute(even=False)

    def metrics(result: Any) -> dict[str, float]:
        return {"wer": word_error_rate(words(tokenizer, result.predictions), words(tokenizer, result.label_ids)).item()}

    trainer = Seq2SeqTrainer(
        model,
        transformers.Seq2SeqTrainingArguments(
            options.folder,
            num_train_epochs=options.epochs,
            learning_rate=options.learning_rate,
            save_strategy="epoch",
            save_total_limit=1,
            predict_with_generate=True,
        ),
        train_dataset=prepared(training_batches, tokenizer),
        eval_dataset=prepared(validation_batches, tokenizer),
        compute_metrics=metrics,
    )
    report = "{}: loss {eval_loss:.3f}, word error rate {eval_wer:.1%}"
    print(report.format("before", **trainer.evaluate()))
    trainer.train(resume_from_checkpoint=any(options.folder.glob("checkpoint-*")))
    print(report.format("after", **trainer.evaluate()))


if __name__ == "__main__":
    main()
