"""Manifests as people and their tools really save them, and manifests with faults."""

import csv
import io
import json
import random
import sys

import pytest
from streams import run_script

from torchdataxx import corpora

TEXTS = {"a": '"An open quote, and', "b": '"Both ends"', "c": 'café \u2028 "x", \\n y'}

# The reader, the manifest's name, what comes before the rows, and a row.
KINDS = {
    "ljspeech": (corpora.ljspeech, "metadata.csv", "", "{id}|{text}|{text}"),
    "filelist": (corpora.filelist, "list.txt", "", "wavs/{id}.wav|s1|{text}"),
    "common_voice": (corpora.common_voice, "dev.tsv", "path\tsentence\tage\n", "../wavs/{id}.wav\t{text}\t"),
    "jsonl": (corpora.jsonl, "m.jsonl", "", '{{"audio_filepath": "wavs/{id}.wav", "text": {json}}}'),
    "kaldi": (lambda file: corpora.kaldi(file.parent), "text", "", "{id} {text}"),
    "librispeech": (lambda file: corpora.librispeech(file.parent), "1-1.trans.txt", "", "{id} {text}"),
}


class Manifest:
    def __init__(self, kind, write):
        self.reader, self.name, self.header, self.template = KINDS[kind]
        self.write = write
        self.clean = self.header + "".join(self.row(id, text) for id, text in TEXTS.items())
        self.next_line = self.clean.count("\n") + 1

    def row(self, id, text):
        return self.template.format(id=id, text=text, json=json.dumps(text, ensure_ascii=False)) + "\n"

    def read(self, content):
        return self.reader(self.write(self.name, content))


@pytest.fixture
def clips(tmp_path, clip, write):
    for id in TEXTS:
        clip(f"wavs/{id}.wav")
        clip(f"{id}.flac")
    (tmp_path / "clips").mkdir()
    write("wav.scp", "".join(f"{id} wavs/{id}.wav\n" for id in TEXTS))


@pytest.fixture(params=KINDS)
def manifest(request, clips, write):
    return Manifest(request.param, write)


def texts(corpus):
    return [item["text"] for item in corpus.to_map().values()]


@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", "\n \t\n\n"),
        lambda text: text.removesuffix("\n"),
        lambda text: text.replace("\n", "  \n"),
    ],
)
def test_ways_of_saving_give_the_same_rows(manifest, save):
    assert texts(manifest.read(save(manifest.clean))) == list(TEXTS.values())


def test_other_encodings_are_refused_with_the_line(manifest):
    with pytest.raises(ValueError, match=f"{manifest.name}, line {manifest.next_line - 1}: .*not UTF-8"):
        manifest.read(manifest.clean.encode("cp1252", "replace"))
    for encoding in "utf-16", "utf-16-le":
        with pytest.raises(ValueError, match=r"line 1: .*not UTF-8"):
            manifest.read(manifest.clean.encode(encoding))


def test_a_duplicate_names_both_lines(manifest):
    with pytest.raises(ValueError, match=f"line {manifest.next_line}: duplicate id .* line {manifest.next_line - 2}"):
        manifest.read(manifest.clean + manifest.row("b", "again"))


@pytest.mark.parametrize("row", ["d", "missing"])
def test_a_short_row_or_a_missing_file_names_its_line(manifest, row):
    with pytest.raises((ValueError, FileNotFoundError), match=f"{manifest.name}, line {manifest.next_line}: "):
        manifest.read(manifest.clean + (manifest.row("d", "text") if row == "missing" else row))


def test_mutated_manifests_load_or_name_the_file(tmp_path, manifest):
    rng = random.Random(0)
    for _ in range(150):
        content = bytearray(manifest.clean.encode())
        at = rng.randrange(len(content))
        content[at : at + rng.randrange(3)] = rng.choice(
            [b"", b"\0", b"\xff", b'"', b"|", b"\t", b"\n", b"\\ud800", b"["]
        )
        try:
            assert 1 <= len(texts(manifest.read(bytes(content)))) <= 3
        except (ValueError, FileNotFoundError) as error:
            assert str(tmp_path) in str(error)
        except KeyError:
            assert manifest.name == "m.jsonl"  # the name of the optional field was hit


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_cells_that_a_spreadsheet_quoted(clips, write, quoting):
    content = io.StringIO()
    csv.writer(content, delimiter="|", quoting=quoting).writerows([id, text, ""] for id, text in TEXTS.items())
    assert texts(corpora.ljspeech(write("metadata.csv", content.getvalue() + "||\n"))) == list(TEXTS.values())


@pytest.mark.parametrize("rows", ["wavs/a.wav|one\nwavs/b.wav|this|that", "\nwavs/a.wav|s1|\nwavs/b.wav|s1|"])
def test_transcripts_and_speakers_are_never_confused(clips, write, rows):
    with pytest.raises(ValueError, match=r"line 2: (expected 2 cells .* line 1, not 3|either the text is missing)"):
        corpora.filelist(write("list.txt", rows))


def test_a_tab_in_a_sentence_does_not_cut_it(clips, write):
    with pytest.raises(ValueError, match="line 2: this row has 4 cells"):
        corpora.common_voice(write("dev.tsv", "path\tsentence\tage\n../wavs/a.wav\tHello\tworld.\t\n"))


def test_upper_case_extensions_and_backslashes_are_found(tmp_path, clip, write):
    paths = [clip("wavs/a.WAV"), clip("wavs/b.wav")]
    for corpus in (
        corpora.ljspeech(write("metadata.csv", "b|two\na|one")),
        corpora.filelist(write("list.txt", "wavs/a.wav|one\nwavs\\b.WAV|two")),
    ):
        assert [(item["path"], item["duration"]) for item in corpus.to_map().values()] == [(p, 0.5) for p in paths]


def test_missing_files_are_listed_even_where_durations_are_given(write):
    rows = "".join(f'{{"audio_filepath": "{n}.wav", "duration": 1}}\n' for n in range(100))
    with pytest.raises(FileNotFoundError, match=r"(?s)line 1: .*0\.wav.*line 20: .*19\.wav'\nThere may be more"):
        corpora.jsonl(write("m.jsonl", rows))


def test_a_kaldi_command_is_never_run(tmp_path, write):
    write("wav.scp", f"u1 touch {tmp_path}/ran |\n")
    with pytest.raises(ValueError, match=r"wav\.scp, line 1: this entry is a command"):
        corpora.kaldi(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("segments", "u1 a 0 1\nu2 z 0 1", "segments, line 2: the recording 'z'"),
        ("segments", "u1 a 2 1", "line 1: the segment must end after"),
        ("segments", "u1 a 0,5 1", "line 1: the start must be a number"),
        ("utt2spk", "a s\nb s", "wav.scp, line 3: the utterance 'c' is not in utt2spk"),
        ("utt2dur", "a 1\nb nan\nc 1", "utt2dur, line 2: the duration must be"),
    ],
)
def test_faults_in_kaldi_tables(tmp_path, clips, write, name, content, message):
    write(name, content)
    with pytest.raises(ValueError, match=message):
        corpora.kaldi(tmp_path)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ('"duration": -1}', "duration must be"),
        ('"duration": true}', "duration must be"),
        ('"duration": 1' + "0" * 400 + "}", "duration must be"),
        ('"offset": NaN}', "offset must be"),
        ('"text": 7}', "text must be a string"),
        ('"text": "\\ud800"}', "half a character"),
        ('"speaker": [1]}', "speaker must be"),
        ('"text": "a"} {}', "and nothing else"),
        ('"text": ' + "[" * 100_000, "one JSON object"),
    ],
    ids=lambda text: text[:20],
)
def test_faults_in_json_lines(clips, write, rest, message):
    with pytest.raises(ValueError, match=f"line 2: .*{message}"):
        corpora.jsonl(write("m.jsonl", '\n{"audio_filepath": "wavs/a.wav", ' + rest), fields=["extra"])


def test_an_empty_manifest_is_an_error(write):
    with pytest.raises(ValueError, match="found no clips"):
        corpora.filelist(write("list.txt", "\n"))


def test_keys_are_sorted_as_python_sorts_them(tmp_path, clip, write):
    clip("a.wav")
    rng = random.Random(0)
    parts = ["a", "b", "é", "\U0001f600", "\uffee", "-", "speaker-0000"]
    keys = list(dict.fromkeys("".join(rng.choices(parts, k=rng.randint(1, 9))) for _ in range(12_000)))
    write("wav.scp", "".join(f"{key} a.wav\n" for key in keys))
    write("text", "".join(f"{key} {key[::-1]}\n" for key in reversed(keys)))
    corpus = corpora.kaldi(tmp_path)
    assert corpus.keys == sorted(keys)
    assert texts(corpus) == [key[::-1] for key in sorted(keys)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_large_manifest_stays_small_in_memory(clip, write):
    clip("a.wav")
    row = '{{"audio_filepath": "a.wav", "offset": 0.{0:06}, "duration": 0.1, "text": "sentence number {0} of many"}}\n'
    manifest = write("m.jsonl", "".join(map(row.format, range(1_000_000))))
    output = run_script(f"""
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
        tdx.corpora.jsonl({str(write("small.jsonl", row.format(0)))!r})  # loads pyarrow
        objects, before = sys.getallocatedblocks(), resident()
        corpus = tdx.corpora.jsonl({str(manifest)!r})
        loaded = resident()
        assert sum(1 for _ in corpus.permute_sample(seed=0, epochs=1)) == 1_000_000
        print(sys.getallocatedblocks() - objects, loaded - before, resident() - loaded)
    """)
    objects, loading, epoch = map(int, output.split())
    assert objects < 20_000
    assert loading < 2 * manifest.stat().st_size
    assert epoch < 4 << 20


def test_jsonl_prefers_normalized_text_and_refuses_a_field_that_no_line_has(clip, write):
    rows = [
        {"audio_filepath": clip("a.wav"), "text": "Dr. 1", "normalized_text": "Doctor one"},
        {"audio_filepath": clip("b.wav"), "text": "Two", "lang": "en"},
    ]
    manifest = write("m.jsonl", "\n".join(map(json.dumps, rows)))
    corpus = corpora.jsonl(manifest, fields=["lang"])
    assert [item["text"] for item in corpus.to_map().values()] == ["Doctor one", "Two"]
    with pytest.raises(ValueError, match=r"no line has the field 'langg'; .*lang,"):
        corpora.jsonl(manifest, fields=["langg"])


@pytest.mark.parametrize(("reader", "line"), [(corpora.kaldi, "a {}"), (corpora.filelist, "{}|Hello.")])
def test_only_a_missing_relative_path_suggests_root(reader, line, write, tmp_path):
    for path, is_relative in ("a.wav", True), (tmp_path / "a.wav", False):
        with pytest.raises(FileNotFoundError) as error:
            reader(write("wav.scp", line.format(path)))
        assert ("root=" in str(error.value)) == is_relative


@pytest.mark.parametrize("name", ["folder", "librispeech", "libritts", "webdataset"])
def test_an_empty_tree_says_what_was_looked_for(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(ValueError, match=r"found no clips; looked for .*\*\."):
        getattr(corpora, name)("~")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ljspeech", "a|Hello."),
        ("filelist", "a.wav|Hello."),
        ("kaldi", "a a.wav"),
        ("common_voice", "path\tsentence\na.wav\tHello."),
        ("jsonl", '{"audio_filepath": "a.wav"}'),
    ],
)
def test_a_tilde_is_the_home_folder(name, content, clip, write, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write("manifest", content)
    path = clip("audio/a.wav")
    assert getattr(corpora, name)("~/manifest", root="~/audio")[0]["path"] == path
