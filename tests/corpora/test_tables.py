"""Tables that datasets, pandas, Polars, pyarrow and Python's csv module wrote."""

import csv
import gzip
import io
import json
import pickle
from pathlib import Path

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch

import torchdataxx as tdx
from torchdataxx import corpora
from torchdataxx import functional as F

ROWS = [
    ["file_name", "Sentence", "speaker", "age"],
    ["a.wav", 'Say "yes", then; go.', "007", 31],
    ["b.wav", "12", "x", 4],
]


def plain(item):
    return {name: value.tolist() if isinstance(value, torch.Tensor) else value for name, value in item.items()}


def items_of(dataset):
    return [plain(item) for item in dataset.to_map().values()]


@pytest.fixture
def expected(clip):
    return [
        {"path": clip(name), "text": text, "speaker": speaker, "age": age, "duration": 0.5}
        for name, text, speaker, age in ROWS[1:]
    ]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("above", ["", "\ufeff", "My recordings, 2021\n\n"])
def test_ways_of_saving_a_spreadsheet(write, expected, delimiter, quoting, above):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, quoting=quoting).writerows([*ROWS, [""] * 4])
    assert items_of(corpora.table(write("t.csv", above + content.getvalue()))) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("path,text\na.wav,Yes, sir.", "line 2: this row has 3 cells"),
        ('path,text\na.wav,"Open\nb.wav,More', "line 2: .*quote"),
        ('path,text\na.wav,"Open\nb.wav,Shut"', "line 2: .*runs on"),
        ("path;duration\na.wav;0.5\nb.wav;0,5", "line 3: duration must be .*'0,5'"),
        ("path,text\n\n,Hello", "line 3: .*no audio file"),
        ("path,text\na.wav,A\na.wav,B", "line 3: duplicate id"),
        ("clip,text\na.wav,A", "found no header .*columns="),
        ("path,text\n", "found no clips"),
        (b"path,text\na.wav,caf\xe9", "line 2: .*not UTF-8"),
    ],
)
def test_faults_name_their_line(write, expected, content, message):
    with pytest.raises(ValueError, match=f"t.csv.*{message}"):
        corpora.table(write("t.csv", content))


def test_data_frames_and_the_files_that_they_write(tmp_path, expected):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    frame.to_csv(tmp_path / "t.csv.gz")
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_feather(tmp_path / "t.feather")
    for name in "t.csv.gz", "t.jsonl", "t.parquet", "t.feather":
        assert items_of(corpora.load(tmp_path / name)) == expected
    corpus = corpora.table(frame, root=tmp_path)
    frame.loc[0, "age"] = 0
    assert items_of(corpus) == items_of(pickle.loads(pickle.dumps(corpus))) == expected


def test_polars_and_the_files_that_it_writes(tmp_path, expected):
    frame = pl.DataFrame([*ROWS[1:], ["gone.wav", "", "x", 0]], ROWS[0], orient="row").with_columns(
        pl.col("speaker").cast(pl.Categorical), words=pl.col("Sentence").str.split(" ")
    )
    frame.write_ndjson(tmp_path / "t.ndjson")
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_ipc(tmp_path / "t.arrow")
    for source in frame, *tmp_path.glob("t.*"):
        with pytest.warns(UserWarning, match="left out 1 bad"):
            items = items_of(corpora.table(source, root=tmp_path, skip_bad=True))
        assert [json.loads(item.pop("words")) for item in items] == frame["words"].to_list()[:2]
        assert items == expected


@pytest.mark.parametrize(("name", "save"), [("t.arrow", "write_ipc"), ("t.parquet", "write_parquet")])
def test_audio_that_polars_saved_stays_on_disk(tmp_path, clip, name, save):
    audio = [{"bytes": Path(clip(f"{n % 3}.wav")).read_bytes(), "path": "x.wav"} for n in range(200)]
    speakers = [f"s{n // 50}" for n in range(200)]
    frame = pl.DataFrame({"audio": audio, "speaker": pl.Series(speakers, dtype=pl.Categorical)})
    getattr(frame, save)(tmp_path / name)
    before = pa.total_allocated_bytes()
    corpus = corpora.table(tmp_path / name)
    assert pa.total_allocated_bytes() - before < 20 * len(audio[0]["bytes"])
    for items in items_of(corpus), items_of(tdx.load_shard(tmp_path / name)):
        assert [item["path"] for item in items] == [entry["bytes"] for entry in audio]
        assert [item["speaker"] for item in items] == speakers


def test_what_pandas_makes_of_an_index_a_partition_and_a_time(tmp_path, expected):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0], index=["u", "v"])
    frame["duration"] = pd.to_timedelta([500, 500], unit="ms")
    frame.to_parquet(tmp_path / "parts", partition_cols=["speaker"])
    for source in frame, tmp_path / "parts":
        assert items_of(corpora.table(source, root=tmp_path)) == expected


def test_a_gap_that_was_saved_as_nan_is_no_transcript(write, expected):
    rows = [{"path": "a.wav", "text": "Hello."}, {"path": "b.wav", "text": float("nan")}]
    corpus = corpora.table(write("t.jsonl", "\n".join(map(json.dumps, rows))))
    assert [item.get("text") for item in items_of(corpus)] == ["Hello.", None]


def test_a_start_is_not_guessed_at(write, expected):
    file = write("t.csv", "path,Start,End\na.wav,0.1,0.3")
    with pytest.raises(ValueError, match=r"columns=\{'offset': 'Start'\}.*\{'cut_at': 'Start'\}"):
        corpora.table(file)
    for field, n_samples in ("offset", 1600), ("cut_at", 4000):
        item = corpora.table(file, columns={field: "Start"}).map(F.read_audio_transform())[0]
        assert (len(item["wave"]), item["duration"]) == (n_samples, n_samples / 8000)
    with pytest.raises(ValueError, match="line 2: end must be after the start"):
        corpora.table(write("t.csv", "path,offset,end\na.wav,0.3,0.3"))


def test_audio_in_a_table_is_not_cut_again(clip):
    rows = pa.table({"audio": [Path(clip("a.wav")).read_bytes()], "offset": [0.25]})
    item = corpora.table(rows).map(F.read_audio_transform())[0]
    assert (len(item["wave"]), item["original_offset"]) == (4000, 0.25)
    assert len(corpora.table(rows, columns={"offset": "offset"}).map(F.read_audio_transform())[0]["wave"]) == 2000


def test_columns_name_the_fields(write, expected):
    file = write("t.csv", "id,clip,text,words\n1,a.wav,raw,clean")
    corpus = corpora.table(file, columns={"path": "clip", "text": "words", "key": "id"})
    assert corpus["1"] == {"path": expected[0]["path"], "text": "clean", "original_text": "raw", "duration": 0.5}
    with pytest.raises(ValueError, match="no column 'word'; the columns are id, clip"):
        corpora.table(file, columns={"path": "clip", "text": "word"})


def test_every_type_of_column_in_sliced_chunks(tmp_path, clip):
    columns = {
        "flag": [True, False, None],
        "small": pa.array([1, None, 3], pa.int8()),
        "single": pa.array([0.5, 1.5, None], pa.float32()),
        "name": pa.array(["é", None, ""], pa.string_view()),
        "kind": pa.array(["x", "y", None]).dictionary_encode(),
        "blob": [b"a", b"", None],
        "codes": pa.array([[1, 2], None, []], pa.list_(pa.int16())),
        "grid": [[[1.0, 2.0]], [[3.0], [4.0]], None],
    }
    source = pa.table({"path": [clip(f"{n}.wav") for n in range(3)], **columns})
    rows = [{name: value for name, value in row.items() if value is not None} for row in source.to_pylist()]
    corpus = corpora.table(pa.concat_tables([source[2:], source[:0], source[:2]]))
    assert items_of(corpus) == [{**row, "duration": 0.5} for row in rows]
    assert corpus[0]["codes"].dtype == torch.int16
    assert items_of(corpora.table(corpus.to_arrow())) == items_of(corpus)

    other = corpora.table(pa.table({"path": source["path"][:1], "words": [["a", "b"]], "about": [{"age": 3}]}))[0]
    assert (other["words"], other["about.age"]) == ('["a", "b"]', 3)


def test_a_saved_dataset_is_mapped_and_not_checked_again(tmp_path, write, expected):
    corpus = corpora.table(pd.DataFrame(ROWS[1:], columns=ROWS[0]), root=tmp_path).number_speakers()
    rows = corpus.to_arrow()
    with pa.ipc.new_file(tmp_path / "saved.arrow", rows.schema) as writer:
        writer.write_table(rows)
    (tmp_path / "a.wav").unlink()
    before = pa.total_allocated_bytes()
    saved = corpora.table(tmp_path / "saved.arrow")
    assert pa.total_allocated_bytes() <= before
    assert saved.to_map() == corpus.to_map()


@pytest.fixture
def published(clip):
    audio = [{"bytes": Path(clip(f"source/{n}.flac", (n + 1) / 8)).read_bytes(), "path": "x.flac"} for n in range(12)]
    columns = {"path": ["/gone.mp3"] * 12, "audio": audio, "sentence": list("abcdefghijkl"), "speaker_id": range(12)}
    return datasets.Dataset.from_dict(columns).cast_column("audio", datasets.Audio(decode=False))


def assert_same(ours, theirs):
    assert [(item["path"], item["text"], item["speaker_id"], item["duration"]) for item in ours] == [
        (row["audio"]["bytes"], row["sentence"], row["speaker_id"], (row["speaker_id"] + 1) / 8) for row in theirs
    ]


def test_a_hugging_face_dataset_with_its_selection(published):
    chosen = published.shuffle(seed=0).select(range(7))
    corpus = corpora.table(chosen)
    assert_same(corpus.iterate(), chosen)
    assert_same(pickle.loads(pickle.dumps(corpus)).iterate(), chosen)


def test_what_datasets_saved_to_disk(tmp_path, published):
    datasets.DatasetDict(train=published, test=published).save_to_disk(
        tmp_path / "saved", num_shards={"train": 3, "test": 1}
    )
    assert_same(corpora.load(tmp_path / "saved/train").iterate(), datasets.load_from_disk(tmp_path / "saved/train"))
    datasets.load_from_disk(tmp_path / "saved/train").map(lambda row: {"sentence": "?"})  # it leaves a file there
    assert len(corpora.load(tmp_path / "saved/train")) == 12
    assert len(tdx.list_shards(tmp_path / "saved/train")) == 3
    with pytest.raises(ValueError, match="holds the splits test, train"):
        corpora.table(tmp_path / "saved")


def test_parquet_is_converted_once_and_streams_with_the_same_keys(tmp_path, published, cache):
    for number in range(3):
        published.shard(3, number).to_parquet(tmp_path / f"data/train-{number}.parquet")
    published.to_parquet(tmp_path / "data/test-0.parquet")
    pattern = tmp_path / "data/train-*.parquet"
    before = pa.total_allocated_bytes()
    corpus = corpora.load(pattern)
    assert pa.total_allocated_bytes() - before < sum(len(row["audio"]["bytes"]) for row in published) / 4
    assert_same(corpus.iterate(), published)
    assert len(corpus.map(F.read_audio_transform())["train-2/00000003"]["wave"]) == 12000

    converted = {file: file.stat().st_ino for file in cache.glob("*.shard")}
    assert pickle.loads(pickle.dumps(corpus)).keys == corpus.keys
    assert len(converted) == 3
    assert {file: file.stat().st_ino for file in cache.glob("*.shard")} == converted

    for location in pattern, f"file://{pattern}":
        streamed = sorted(tdx.list_shards(location).iterate().sample_shard(), key=lambda item: item["key"])
        assert_same(streamed, published)
        assert [item["key"] for item in streamed] == corpus.keys
    with pytest.raises(ValueError, match="holds the splits"):
        tdx.list_shards(tmp_path / "data")


def test_audio_that_is_a_path_in_some_rows(tmp_path, clip):
    path = clip("a.wav")
    audio = [{"bytes": None, "path": "a.wav"}, {"bytes": Path(path).read_bytes(), "path": None}]
    pq.write_table(pa.table({"audio": audio}), tmp_path / "t.parquet")
    assert items_of(corpora.table(tmp_path)) == [{"path": p, "duration": 0.5} for p in (path, audio[1]["bytes"])]


@pytest.mark.parametrize("name", ["t.parquet", "t.arrow", "t.csv.gz"])
def test_a_file_that_was_cut_short_is_named(tmp_path, write, name):
    rows = pa.table({"path": ["a.wav"] * 100})
    pq.write_table(rows, tmp_path / "t.parquet")
    with pa.ipc.new_file(tmp_path / "t.arrow", rows.schema) as writer:
        writer.write_table(rows)
    write("t.csv.gz", gzip.compress(b"path\n" + b"a.wav\n" * 100))
    with pytest.raises(ValueError, match=f"{name}: this"):
        corpora.table(write(name, (tmp_path / name).read_bytes()[:-12]))
