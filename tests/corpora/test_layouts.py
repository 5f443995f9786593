"""Manifests that differ from their reader's usual layout."""

import gzip
import itertools
import json
import pickle
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pytest
import soundfile

from torchdataxx import corpora
from torchdataxx import functional as F

TEXTS = ["The tide is out, so we can walk.", "Nobody came to the door."]


def field(corpus, name):
    return [item.get(name) for item in corpus.to_map().values()]


@pytest.fixture
def clips(clip):
    return [clip("wavs/a.wav"), clip("wavs/b.wav")]


@pytest.mark.parametrize("columns", [["id", "text", "speaker"], ["id", "speaker", "text"]])
@pytest.mark.parametrize("speakers", [["voice_a", "voice_b"], ["0", "1"], ["Ann", "Bo"], ["Mary Ann Lee"] * 2])
def test_a_speaker_in_metadata_is_never_taken_for_text(clips, write, columns, speakers):
    rows = [{"id": id, "text": text, "speaker": name} for id, text, name in zip("ab", TEXTS, speakers, strict=True)]
    file = write("metadata.csv", "\n".join("|".join(row[name] for name in columns) for row in rows))
    with pytest.raises(ValueError, match=r"line 1: .*columns=\['id', 'text', 'speaker'\]"):
        corpora.ljspeech(file)
    corpus = pickle.loads(pickle.dumps(corpora.ljspeech(file, columns=columns)))
    assert (field(corpus, "text"), field(corpus, "speaker")) == (TEXTS, speakers)


@pytest.mark.parametrize(
    "cells",
    [
        *[
            ("Hello.|0", "how are you|1"),
            ("left|0", "right|1"),
            ("left|ann", "right|bo"),
            ("actor one|0", "actor two|1"),
        ],
        *[("7|anna", "3|bo"), ("stop|Mary Ann Lee", "go|Mary Ann Lee"), ("1.5|How are you?", "2.25|Well.")],
    ],
)
def test_three_cells_that_could_be_in_either_order_are_refused(clips, write, cells):
    file = write("list.txt", "wavs/a.wav|{}\nwavs/b.wav|{}".format(*cells))
    with pytest.raises(ValueError, match=r"line 1: .*columns=\['path', 'text', 'speaker'\]"):
        corpora.filelist(file)
    assert field(corpora.filelist(file, ["path", "text", "speaker"]), "text") == [c.split("|")[0] for c in cells]


@pytest.mark.parametrize("cells", ["0|Turn left.", "p225|Hello", "Ann Lee|How are you?", "ann|今天天气很好"])
def test_a_plain_speaker_and_text_need_no_names(clips, write, cells):
    item = corpora.filelist(write("list.txt", f"wavs/a.wav|{cells}"))[0]
    assert f"{item['speaker']}|{item['text']}" == cells


def test_a_header_or_columns_name_the_cells(clips, write):
    item = corpora.filelist(write("list.txt", "audio_file|text|speaker_name\nwavs/a.wav|left|ann"))[0]
    assert item == {"path": clips[0], "text": "left", "speaker": "ann", "duration": 0.5}
    file = write("list.txt", "wavs/a.wav|ann|EN|left")
    with pytest.raises(ValueError, match="columns="):
        corpora.filelist(file)
    assert corpora.filelist(file, columns=["path", "speaker", "language", "text"])[0] == {**item, "language": "EN"}


def test_a_first_transcript_is_not_taken_for_a_header(clips, write):
    assert field(corpora.ljspeech(write("metadata.csv", "a|audio\nb|text")), "text") == ["audio", "text"]


def test_load_does_not_pass_over_a_table_that_it_cannot_place(tmp_path, clips, write):
    write("metadata.csv", "path,text\nwavs/a.wav,Hello.")
    with pytest.raises(ValueError, match=r"holds 'metadata\.csv': name the manifest"):
        corpora.load(tmp_path)


def test_clips_in_a_folder_called_wav(clip, write):
    path = clip("wav/a.wav")
    assert corpora.ljspeech(write("metadata.csv", "a|Hello."))[0]["path"] == path


def test_the_other_fields_of_nemo(clips, write):
    write("b.txt", "From a file.\n")
    rows = [
        {"audio_filename": "wavs/a.wav", "text": "Dr. 1", "normalized_text": "Doctor one", "day": "2020-01-02"},
        {"audio_filepath": "wavs/b.wav", "text_filepath": "b.txt", "day": "2020-01-03"},
    ]
    file = write("m.jsonl.gz", gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    corpus = corpora.load(file, fields=["original_text", "day"])
    assert field(corpus, "text") == ["Doctor one", "From a file."]
    assert (corpus[0]["original_text"], corpus[0]["day"]) == ("Dr. 1", "2020-01-02")


def test_the_keys_of_segments_have_times_as_python_prints_them(clips, write):
    times = [0, 3, 1e-5, 2.5e-7, 0.1 + 0.2, 1e10, 1e22, *np.random.default_rng(0).lognormal(0, 8, 300).tolist()]
    rows = (json.dumps({"audio_filepath": "wavs/a.wav", "offset": time, "duration": 2}) for time in times)
    assert corpora.jsonl(write("m.jsonl", "\n".join(rows))).keys == sorted(f"wavs/a.wav@{float(t)}+2.0" for t in times)


def test_a_kaldi_segment_names_its_channel(tmp_path, write):
    samples = np.random.default_rng(0).integers(-9000, 9000, (8000, 2), np.int16)
    soundfile.write(tmp_path / "call.wav", samples, 8000)
    write("wav.scp", "call call.wav")
    write("segments", "u0 call 0 0.5 0\nu1 call 0.5 1 1\nu2 call 0 1 2")
    corpus = corpora.kaldi(tmp_path).map(F.read_audio_transform(mono=True))
    np.testing.assert_array_equal(corpus["u0"]["wave"] * 32768, samples[:4000, 0])
    np.testing.assert_array_equal(corpus["u1"]["wave"] * 32768, samples[4000:, 1])
    with pytest.raises(Exception, match="channels are 0 to 1"):
        corpus["u2"]


def test_skip_bad_counts_each_bad_utterance_of_kaldi_once(tmp_path, clips, write):
    write("wav.scp", "a wavs/a.wav\nb wavs/b.wav\ngone gone.wav\npiped sox x.wav |")
    segments = {"good": "b 0.1 0.3", "time": "a x 1", "lost": "z 0 1", "gone": "gone 0 1", "piped": "piped 0 1"}
    write("segments", "".join(f"{key} {value}\n" for key, value in (segments | {"mute": "a 0 0.5"}).items()))
    write("text", "".join(f"{key} Say {key}.\n" for key in ("stray", *segments)))
    write("utt2spk", "".join(f"{key} ann\n" for key in (*segments, "stray")))
    with pytest.warns(UserWarning, match="left out 6 bad rows"):
        corpus = corpora.kaldi(tmp_path, skip_bad=True)
    good = {"path": clips[1], "text": "Say good.", "speaker": "ann", "offset": 0.1, "duration": 0.2}
    assert corpus.to_map() == {"good": good}


def test_skip_bad_in_libritts(tmp_path, clip, write):
    for name in "1/1/1_a", "1/1/1_untold", "2/1/2_b", "2/1/2_short":
        clip(f"{name}.wav")
    write("1/1/1_a.normalized.txt", "One.")
    write("2/1/2_1.trans.tsv", "2_short\t3.\n2_b\t2.\tTwo.")
    with pytest.raises(FileNotFoundError, match="1_untold"):
        corpora.libritts(tmp_path)
    with pytest.warns(UserWarning, match="left out 2 bad rows"):
        assert field(corpora.libritts(tmp_path, skip_bad=True), "text") == ["One.", "Two."]


def test_spontaneous_speech(tmp_path, clip, write):
    path = clip("audios/a.mp3", format="WAV")
    header = "client_id\taudio_id\taudio_file\tduration_ms\tprompt\ttranscription\tsplit\n"
    write("ss-corpus-en.tsv", header + "c1\t7\ta.mp3\t510\tWhy?\tBecause.\ttrain\n")
    expected = {"path": path, "text": "Because.", "speaker": "c1", "duration": 0.51, "split": "train"}
    assert corpora.load(tmp_path).to_map() == {"a.mp3": expected}


def test_a_folder_with_transcripts_and_a_folder_for_each_speaker(tmp_path, clip, write):
    for name in "ann/1/a.wav", "bo/b.flac":
        clip(name)
    write("ann/1/a.txt", "One\ntwo.\n")
    write("bo/b.LAB", "Three.")
    corpus = corpora.load(tmp_path, speakers=True)
    assert (field(corpus, "text"), field(corpus, "speaker")) == (["One two.", "Three."], ["ann", "bo"])
    assert corpora.folder(tmp_path).speakers == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metadata.csv", 'file_name,transcription\nwavs/b.wav,"Yes, sir."'),
        ("metadata.jsonl", '{"file_name": "wavs/b.wav", "transcription": "Yes, sir."}'),
    ],
)
def test_a_folder_with_metadata(tmp_path, clips, write, name, content):
    write(name, content)
    assert corpora.load(tmp_path).to_map() == {"wavs/b.wav": {"path": clips[1], "text": "Yes, sir.", "duration": 0.5}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "wavs/a.wav|A\nwavs/x.wav|X\nwavs/c.wav\nwavs/b.wav|B"),
        ("t.csv", "path,text\nwavs/a.wav,A\nwavs/x.wav,X\nwavs/c.wav,C,C\nwavs/b.wav,B"),
        (
            "m.jsonl",
            '{"audio_filepath": "wavs/a.wav", "text": "A"}\n{"audio_filepath": "x.wav"}\n{"audio\n'
            '{"audio_filepath": "wavs/b.wav", "text": "B"}',
        ),
    ],
)
def test_skip_bad_says_how_many_rows_it_left_out(clips, write, name, content):
    with pytest.raises(ValueError, match=r"line [34]"):
        corpora.load(write(name, content))
    with pytest.warns(UserWarning, match=r"left out 2 bad rows .* line [34]"):
        corpus = corpora.load(write(name, content), skip_bad=True)
    assert (field(corpus, "text"), field(corpus, "path")) == (["A", "B"], clips)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_read_shows_progress_on_a_terminal(tmp_path, clips, monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    corpora.folder(tmp_path)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(time, "monotonic", itertools.count(0, 5).__next__)
    corpora.folder(tmp_path)
    assert ("Measuring clips: 0 of 2" in capsys.readouterr().err) == is_terminal


def test_many_rows_get_their_own_durations(tmp_path, clip):
    paths = [clip("a.wav", 0.25), clip("b.wav", 1)]
    rows = [{"key": f"{n:05}", "path": paths[n % 2], "duration": None if n % 7 else 9.0} for n in range(40_000)]
    durations = field(corpora.table(pa.Table.from_pylist(rows)), "duration")
    assert durations == [(0.25, 1)[n % 2] if n % 7 else 9 for n in range(40_000)]


def test_pyarrow_is_loaded_only_when_needed():
    script = "import sys, torchdataxx; assert 'pyarrow' not in sys.modules; print(torchdataxx.corpora.table.__name__)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "table\n"
