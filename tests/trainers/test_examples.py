"""The examples train, alone and on two ranks."""

import itertools
import os
import re
import signal
import statistics
import subprocess
import sys
from pathlib import Path

import pytest
import tokenizers
import transformers
from ranks import ROOT, lines_of, torchrun


def assert_loss_falls(lines):
    losses = [float(loss) for line in lines for loss in re.findall(r"loss (\S+)", line)]
    third = len(losses) // 3
    assert statistics.mean(losses[-third:]) < 0.9 * statistics.mean(losses[:third])


@pytest.mark.parametrize("example", ["text_to_mel", "vocoder"])
def test_the_loss_falls(example, corpus):
    assert_loss_falls(run_example(example, corpus, "--epochs", 15))


def run_example(name, *arguments):
    command = [sys.executable, "-m", f"examples.{name}", *map(str, arguments)]
    return lines_of(subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True))


def test_the_lightning_example_learns_and_resumes(corpus, tmp_path):
    first, second = (run_example("ctc_lightning", corpus, "--folder", tmp_path / "run", "--epochs", n) for n in (8, 15))
    assert [int(line.split()[1]) for line in first + second] == list(range(15))
    assert_loss_falls(first + second)


def test_the_whisper_example_learns(corpus, tmp_path):
    """With a tiny random model, and a tokenizer that has a token for each byte."""
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    special = ["<|startoftranscript|>", "<|en|>", "<|translate|>", "<|transcribe|>", "<|notimestamps|>"]
    tokenizer = transformers.WhisperTokenizer(vocab={letter: n for n, letter in enumerate(letters)}, merges=[])
    tokenizer.add_special_tokens({"additional_special_tokens": special})
    start, english, _, transcribe, no_timestamps = tokenizer.convert_tokens_to_ids(special)
    end = tokenizer.eos_token_id
    ids = {"decoder_start_token_id": start, "pad_token_id": end, "bos_token_id": end, "eos_token_id": end}
    sizes = {
        f"{part}_{name}": size
        for part in ("encoder", "decoder")
        for name, size in (("layers", 1), ("attention_heads", 1), ("ffn_dim", 16))
    }
    model = transformers.WhisperForConditionalGeneration(
        transformers.WhisperConfig(vocab_size=len(tokenizer), d_model=16, begin_suppress_tokens=None, **sizes, **ids)
    )
    model.generation_config = transformers.GenerationConfig(
        is_multilingual=True,
        lang_to_id={"<|en|>": english},
        task_to_id={"transcribe": transcribe},
        no_timestamps_token_id=no_timestamps,
        max_length=12,
        **ids,
    )
    model.save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    options = ["--model", tmp_path / "model", "--folder", tmp_path / "run", "--epochs", 4, "--learning-rate", 0.03]
    printed = "\n".join(run_example("whisper", corpus, *options))
    before, after = (
        float(re.search(rf"{when}: loss (\S+), word error rate", printed)[1]) for when in ("before", "after")
    )
    assert after < 0.9 * before and list((tmp_path / "run").glob("checkpoint-*/torchdataxx_state.json"))


def test_a_killed_run_on_two_ranks_resumes_as_if_unbroken(corpus, tmp_path):
    rows = (corpus / "metadata.csv").read_text().splitlines(keepends=True)
    for copy, row in itertools.product("abcdef", rows):  # enough for several batches an epoch
        key = row.partition("|")[0]
        (corpus / "wavs" / f"{copy}{key}.wav").symlink_to(f"{key}.wav")
    (corpus / "metadata.csv").write_text("".join(map("".join, itertools.product("abcdef", rows))))

    def train(name):
        return torchrun("-m", "examples.ctc", corpus, "--epochs", 12, "--checkpoint", tmp_path / name)

    unbroken = lines_of(train("unbroken.pt"))
    assert_loss_falls(unbroken)

    killed = train("killed.pt")
    ranks = [int(pid) for file in wait_for_epoch(killed, 3) for pid in file.read_text().split()]
    for pid in ranks:
        os.kill(pid, signal.SIGKILL)
    killed.communicate()
    resumed = lines_of(train("killed.pt"))
    for rank in ("rank 0", "rank 1"):
        whole, rest = ([line for line in lines if line.startswith(rank)] for lines in (unbroken, resumed))
        assert 0 < len(rest) < len(whole) and rest == whole[-len(rest) :]


def wait_for_epoch(process, epoch):
    """Returns the files that list the process's children."""
    next(line for line in process.stdout if f"epoch {epoch}" in line)
    return Path(f"/proc/{process.pid}/task").glob("*/children")


def test_ranks_get_equal_counts_cover_the_epoch_and_decode_only_their_own(tmp_path):
    script = tmp_path / "ranks.py"
    script.write_text("""
import torch.distributed, torchdataxx as tdx

decoded = []
clips = tdx.immediate_dataset({f"{n:03}": {"duration": 1 + n % 9} for n in range(101)})
batches = clips.permute_sample(seed=0, epochs=1).bucket_by_duration(41).distribute()
batches = batches.map(lambda item: decoded.append(item["key"]) or item).stack().queue(2, 4)
torch.distributed.init_process_group("gloo")
received = [batch["key"] for batch in batches]
assert sorted(decoded) == sorted(key for keys in received for key in keys)
print(" ".join(map(",".join, received)) + "\\n", end="", flush=True)
torch.distributed.destroy_process_group()
""")
    first, second = (line.split() for line in lines_of(torchrun(script)))
    assert len(first) == len(second) and len(set(first) & set(second)) <= 1
    assert {key for keys in first + second for key in keys.split(",")} == {f"{n:03}" for n in range(101)}
