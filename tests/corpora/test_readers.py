"""Each reader on a clean corpus of its kind."""

import json
import pickle
import shutil

import pytest
import soundfile
import torch

from torchdataxx import PipelineError, corpora
from torchdataxx import functional as F


def test_ljspeech(tmp_path, clip, write):
    a, b = clip("wavs/a.wav", 0.25), clip("wavs/b.wav", 1)
    write("metadata.csv", "b|Dr. No|Doctor No\na|1 café|one café\n")
    speaker = {"speaker": "ljspeech"}
    expected = {
        "a": {"path": a, "text": "one café", "duration": 0.25, **speaker},
        "b": {"path": b, "text": "Doctor No", "duration": 1.0, **speaker},
    }
    assert corpora.ljspeech(tmp_path).to_map() == expected
    assert corpora.ljspeech(tmp_path / "metadata.csv").keys == ["a", "b"]


def test_ljspeech_with_two_columns_and_a_root(tmp_path, clip, write):
    path = clip("audio/wavs/a.wav")
    metadata = write("lists/train.csv", "a|Hello.")
    for root in tmp_path / "audio", tmp_path / "audio/wavs":
        item = corpora.ljspeech(metadata, root=root)["a"]
        assert (item["path"], item["text"]) == (path, "Hello.")


def test_filelist_with_relative_and_absolute_paths(clip, write):
    a, b = clip("lists/a b.wav"), clip("elsewhere/b.flac")
    assert corpora.filelist(write("lists/all.txt", f"a b.wav|one\n{b}|two\n")).to_map() == {
        "a b.wav": {"path": a, "text": "one", "duration": 0.5},
        b: {"path": b, "text": "two", "duration": 0.5},
    }


def test_speaker_ids_are_dense_and_ignore_the_order_of_rows(clip, write):
    speakers = ["10", "p2", "9", "0", "p1", "9"]
    rows = [f"{clip(f'{n}.wav')}|{speaker}|text" for n, speaker in enumerate(speakers)]
    for order in rows, rows[::-1]:
        items = corpora.filelist(write("list.txt", "\n".join(order))).number_speakers().to_map().values()
        assert [item["speaker"] for item in items] == speakers
        assert [item["speaker_id"] for item in items] == [2, 4, 1, 0, 3, 1]


def test_a_list_that_numbers_its_speakers_keeps_the_numbers(clip, write):
    rows = [f"{clip(f'{n}.wav')}|{speaker}|Hello." for n, speaker in enumerate([107, 0, 5])]
    items = corpora.filelist(write("list.txt", "\n".join(rows))).to_map().values()
    assert [item["speaker_id"] for item in items] == [107, 0, 5]


def test_librispeech(tmp_path, clip, write):
    path = clip("dev/19/198/19-198-0001.flac")
    clip("dev/103/7/103-7-0000.flac")
    write("dev/19/198/19-198.trans.txt", "19-198-0001 IT'S A TEST\n")
    write("dev/103/7/103-7.trans.txt", "103-7-0000 AGAIN\n")
    write("dev/19/198/._19-198.trans.txt", b"\0\5\x16\7")
    corpus = corpora.librispeech(tmp_path)
    assert corpus.keys == ["103-7-0000", "19-198-0001"]
    assert corpus[1] == {"path": path, "text": "IT'S A TEST", "duration": 0.5, "speaker": "19"}


def test_libritts_with_either_kind_of_transcript(tmp_path, clip, write):
    a, b = clip("19/198/19_198_0_1.wav"), clip("26/495/26_495_0_0.wav")
    write("19/198/19_198_0_1.normalized.txt", '"Chapter one."')
    write("19/198/19_198_0_1.original.txt", '"Chapter 1."')
    write("26/495/26_495.trans.tsv", "26_495_0_0\tIn 1665.\tIn sixteen sixty five.\n")
    items = corpora.libritts(tmp_path).to_map().values()
    assert [(item["path"], item["text"], item["speaker"]) for item in items] == [
        (a, '"Chapter one."', "19"),
        (b, "In sixteen sixty five.", "26"),
    ]
    clip("19/198/19_198_0_2.wav")
    with pytest.raises(FileNotFoundError, match=r"19_198_0_2\.normalized\.txt"):
        corpora.libritts(tmp_path)


@pytest.mark.parametrize(
    "table",
    [
        "client_id\tpath\tsentence\tage\nc1\ta.mp3\tHello.\t\n",
        "sentence_id\tsentence\tlocale\tpath\tclient_id\n77\tHello.\ten\ta.mp3\tc1\n",
    ],
)
def test_common_voice_finds_columns_by_name(tmp_path, clip, write, table):
    path = clip("clips/a.mp3", format="WAV")
    write("validated.tsv", table)
    expected = {"path": path, "text": "Hello.", "duration": 0.5, "speaker": "c1"}
    assert corpora.common_voice(tmp_path).to_map() == {"a.mp3": expected}


def test_common_voice_keeps_test_clips_out_and_uses_listed_durations(tmp_path, clip, write):
    for name in "abc":
        clip(f"clips/{name}.wav")
    write("validated.tsv", "path\tsentence\na.wav\tA\nb.wav\tB\nc.wav\tC\n")
    write("train.tsv", "path\tsentence\na.wav\tA\nb.wav\tB\n")
    write("clip_durations.tsv", "clip\tduration[ms]\na.wav\t510\n")
    assert [item["duration"] for item in corpora.common_voice(tmp_path).to_map().values()] == [0.51, 0.5]


def test_kaldi_with_whole_files(tmp_path, clip, write):
    path = clip("my audio/a.wav")
    write("wav.scp", "u1\tmy audio/a.wav\n")
    write("text", "u1  hello there \n")
    write("utt2spk", "u1 s1\n")
    expected = {"path": path, "text": "hello there", "duration": 0.5, "speaker": "s1"}
    assert corpora.kaldi(tmp_path).to_map() == {"u1": expected}
    write("utt2dur", "u1 0.49\n")
    assert corpora.kaldi(tmp_path / "wav.scp")["u1"]["duration"] == 0.49


def test_kaldi_segments_are_read_from_their_recording(tmp_path, clip, write):
    samples = torch.from_numpy(soundfile.read(clip("talk.wav", 4), dtype="float32")[0])
    write("wav.scp", "talk talk.wav\n")
    write("segments", "u1 talk 1.1 3.3\nu2 talk 3 -1\n")
    corpus = corpora.kaldi(tmp_path).map(F.read_audio_transform(mono=True))
    assert [(item["offset"], item["duration"]) for item in corpus.to_map().values()] == [(1.1, 2.2), (3, 1)]
    assert torch.equal(corpus["u1"]["wave"], samples[8800:26400])
    assert torch.equal(corpus["u2"]["wave"], samples[24000:])


def test_jsonl(clip, write):
    a, b = clip("a.wav"), clip("b.wav")
    lines = [
        {"audio_filepath": "b.wav", "duration": 1, "text": "é \U0001f600", "speaker": 7, "score": 1, "x": [1]},
        {"audio_filepath": "a.wav", "text": "", "speaker_id": 3, "score": 0.5, "lang": "en"},
    ]
    items = corpora.jsonl(write("m.jsonl", "\n".join(map(json.dumps, lines))), fields=["score", "lang"]).to_map()
    assert items == {
        "a.wav": {"path": a, "text": "", "duration": 0.5, "speaker": "3", "speaker_id": 3, "score": 0.5, "lang": "en"},
        "b.wav": {"path": b, "text": "é \U0001f600", "duration": 1.0, "speaker": "7", "speaker_id": 7, "score": 1},
    }
    assert (type(items["b.wav"]["duration"]), type(items["b.wav"]["score"])) == (float, float)


def test_jsonl_segments_stack_with_whole_files(clip, write):
    clip("a.wav", 2)
    times = [{"duration": 1.9}, {"offset": 0.5}, {"offset": 0.5, "duration": 1}]
    corpus = corpora.jsonl(write("m.jsonl", "\n".join(json.dumps({"audio_filepath": "a.wav", **t}) for t in times)))
    batch = corpus.iterate().map(F.read_audio_transform()).batch(3).stack().sample()
    assert batch["key"] == ["a.wav", "a.wav@0.5", "a.wav@0.5+1.0"]
    assert batch["wave_lens"].tolist() == [16000, 12000, 8000]
    assert batch["duration"].tolist() == [2, 1.5, 1]


def test_folder_follows_links_once_and_skips_hidden_files(tmp_path, clip, write):
    for name in "corpus/a.WAV", "corpus/deep/er/b.flac", "corpus/.trash/c.wav", "outside/d.wav":
        clip(name)
    write("corpus/._a.wav", b"\0")
    write("corpus/notes.txt", "")
    (tmp_path / "corpus/deep/loop").symlink_to(tmp_path / "corpus")
    (tmp_path / "corpus/linked").symlink_to(tmp_path / "outside")
    corpus = corpora.folder(tmp_path / "corpus")
    assert corpus.keys == ["a.WAV", "deep/er/b.flac", "linked/d.wav"]
    assert corpus[0] == {"path": str(tmp_path / "corpus/a.WAV"), "duration": 0.5}


def test_a_corpus_survives_a_change_of_directory_and_pickle(tmp_path, clip, write, monkeypatch):
    path = clip("audio/a.wav")
    write("m.jsonl", '{"audio_filepath": "a.wav", "lang": "en"}')
    monkeypatch.chdir(tmp_path)
    corpus = corpora.jsonl("m.jsonl", root="audio", fields=["lang"])
    monkeypatch.chdir("/")
    for dataset in corpus, pickle.loads(pickle.dumps(corpus)):
        assert dataset.to_map() == {"a.wav": {"path": path, "duration": 0.5, "lang": "en"}}


def test_a_damaged_file_warns_and_fails_only_when_read(tmp_path, clip, write):
    shutil.copy(write("bad.wav", "<html>"), clip("worse.wav"))
    clip("good.wav")
    with pytest.warns(UserWarning, match="2 clips .* 'bad.wav'") as caught:
        corpus = corpora.folder(tmp_path).map(F.read_audio_transform())
    assert caught[0].filename == __file__
    assert len(corpus["good.wav"]["wave"]) == 4000
    with pytest.raises(PipelineError, match=r"bad\.wav"):
        corpus["bad.wav"]


@pytest.mark.parametrize(
    ("reader", "name", "n_clips", "n_speakers"),
    [(corpora.ljspeech, "LJSpeech-1.1", 32, 1), (corpora.librispeech, "LibriSpeech", 40, 4)],
)
def test_real_corpora(shared_data, reader, name, n_clips, n_speakers):
    items = reader(shared_data / name).number_speakers().to_map().values()
    assert len(items) == n_clips
    assert {item["speaker_id"] for item in items} == set(range(n_speakers))
    assert all(item["duration"] == soundfile.info(item["path"]).duration for item in items)
