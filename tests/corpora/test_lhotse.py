"""Cuts that Lhotse wrote, against the audio that Lhotse loads."""

import numpy as np
import pytest
import soundfile
from lhotse import CutSet, Recording, SupervisionSegment, fastcopy
from lhotse.shar import JsonlShardWriter
from typer.testing import CliRunner

import torchdataxx as tdx
from torchdataxx import corpora
from torchdataxx import functional as F
from torchdataxx.cli.app import app


@pytest.fixture
def stereo(tmp_path):
    """Sweeps, so that a wrong start, speed or channel shows, and low ones, on which all resamplers agree."""
    time = np.arange(48000) / 16000
    sweeps = [0.4 * np.sin(2 * np.pi * (base + 20 * time) * time) for base in (100, 170)]
    soundfile.write(tmp_path / "call.flac", np.stack(sweeps, axis=1), 16000)
    return Recording.from_file(tmp_path / "call.flac").to_cut()


@pytest.fixture
def cut(stereo):
    cut = stereo.to_mono()[1].truncate(offset=0.99, duration=1.1).with_id("cut")
    labels = {"channel": 1, "speaker": "ann", "language": "en", "custom": {"mos": 4.5}}
    supervisions = [
        SupervisionSegment(text, "call", start, 0.5, text=text, **labels) for start, text in ((0.5, "two"), (0, "one"))
    ]
    return fastcopy(cut, supervisions=supervisions, custom={"topic": "tides"})


def saved(tmp_path, *cuts):
    CutSet.from_cuts(cuts).to_file(tmp_path / "cuts.jsonl.gz")
    return tmp_path / "cuts.jsonl.gz"


def assert_same_audio(corpus, cut, tolerance):
    item = corpus.map(F.read_audio_transform())[cut.id]
    ours, theirs = item["wave"].numpy().T, cut.load_audio()
    assert (item["sr"], ours.shape) == (cut.sampling_rate, theirs.shape)
    inner = slice(100, -100) if tolerance else slice(None)
    np.testing.assert_allclose(ours[:, inner], theirs[:, inner], atol=tolerance)


@pytest.mark.parametrize(
    ("change", "tolerance"),
    [
        (lambda cut: cut, 0),
        (lambda cut: cut.perturb_volume(3), 0),
        (lambda cut: cut.perturb_speed(1.1), 0.01),
        (lambda cut: cut.perturb_speed(0.9).truncate(offset=0.2, duration=0.5), 0.01),
        (lambda cut: cut.resample(8000), 0.01),
        (lambda cut: cut.resample(24000).perturb_speed(1.1).perturb_volume(0.5), 0.01),
    ],
)
def test_audio_is_what_lhotse_loads(tmp_path, cut, stereo, change, tolerance):
    cuts = [change(cut), change(stereo), cut.with_id("plain")]
    corpus = corpora.load(saved(tmp_path, *cuts))
    result = CliRunner().invoke(app, ["pack", str(tmp_path / "cuts.jsonl.gz"), str(tmp_path / "packed")])
    assert result.exit_code == 0, result.output
    for each in cuts:
        assert_same_audio(corpus, each, tolerance)
        assert_same_audio(tdx.load_shards(tmp_path / "packed"), each, tolerance)
    result = CliRunner().invoke(app, ["inspect", str(tmp_path / "cuts.jsonl.gz")])
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("options", [[], ["--quick"]])
def test_inspect_counts_a_cut_at_its_own_speed(tmp_path, stereo, options):
    manifest = saved(tmp_path, stereo.perturb_speed(0.5).resample(8000))
    result = CliRunner().invoke(app, ["inspect", str(manifest), *options])
    assert result.exit_code == 0, result.output
    assert "median 6.00 s" in result.output
    assert "16000 Hz" in result.output


def test_labels_and_custom_fields(tmp_path, cut):
    assert corpora.lhotse(saved(tmp_path, cut))["cut"] == {
        **{"path": str(tmp_path / "call.flac"), "offset": 0.99, "duration": 1.1, "read_channel": 1},
        **{"text": "one two", "speaker": "ann", "language": "en", "mos": 4.5, "topic": "tides"},
    }


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (lambda cut: cut.mix(cut.with_id("other")), "a MixedCut"),
        (lambda cut: cut.perturb_tempo(1.1), "changed by Tempo"),
        (lambda cut: cut.resample(8000).resample(16000), "resampled more than once"),
        (lambda cut: fastcopy(cut, recording=None), "without a recording"),
    ],
)
def test_a_cut_that_cannot_be_reproduced_is_refused(tmp_path, cut, change, kind):
    manifest = saved(tmp_path, cut, change(cut).with_id("odd"))
    with pytest.raises(ValueError, match=f"line 2: cannot read the cut 'odd', which is {kind}"):
        corpora.lhotse(manifest)
    with pytest.warns(UserWarning, match="left out 1 bad"):
        assert corpora.lhotse(manifest, skip_bad=True).keys == ["cut"]


def test_a_command_is_never_run(tmp_path, cut):
    source = cut.recording.sources[0]
    source.type, source.source = "command", f"touch {tmp_path}/ran"
    with pytest.raises(ValueError, match="'cut', which is from a source of the type 'command'"):
        corpora.lhotse(saved(tmp_path, cut))
    assert not (tmp_path / "ran").exists()


def test_shar(tmp_path, cut, stereo):
    folder = tmp_path / "shar"
    folder.mkdir()
    CutSet.from_cuts([cut, cut.perturb_speed(1.1), stereo]).to_shar(folder, {"recording": "flac"}, shard_size=2)
    corpus = corpora.load(folder)
    theirs = list(CutSet.from_shar(in_dir=folder))
    assert corpus.keys == sorted(each.id for each in theirs)
    for each in theirs:
        assert_same_audio(corpus, each, 0)
    assert corpus["cut_sp1.1"]["text"] == "one two"
    for location in folder, f"file://{folder}":
        assert {item.pop("key"): item["path"] for item in tdx.list_shards(location).iterate().sample_shard()} == {
            key: item["path"] for key, item in corpus.to_map().items()
        }
    with pytest.raises(ValueError, match=r"use corpora\.lhotse"):
        corpora.webdataset(folder)
    with pytest.raises(ValueError, match="Shar format"):
        tdx.list_shards(folder / "*.tar")


def test_the_custom_fields_of_shar(tmp_path, cut, stereo):
    folder = tmp_path / "shar"
    folder.mkdir()
    full = stereo.attach_tensor("codes", np.arange(6, dtype=np.int16).reshape(3, 2))
    full.clean = stereo.recording.perturb_volume(0.5)
    CutSet.from_cuts([full, cut]).to_shar(folder, {"recording": "wav", "codes": "numpy", "clean": "flac"})
    with JsonlShardWriter(f"{folder}/score.%06d.jsonl.gz") as writer:
        writer.write({"cut_id": full.id, "score": 0.75})
        writer.write_placeholder(cut.id)
    theirs = next(iter(CutSet.from_shar(in_dir=folder)))
    for corpus in corpora.lhotse(folder), tdx.load_shard(f"file://{folder}/cuts.000000.jsonl.gz"):
        item = corpus[full.id]
        assert (item.keys(), item["score"]) == ({"path", "duration", "codes", "path_clean", "score"}, theirs.score)
        np.testing.assert_array_equal(F.read_npy("codes", "codes")(item)["codes"], theirs.load_codes())
        np.testing.assert_array_equal(F.read_audio_transform("path_clean")(item)["wave"].T, theirs.load_clean())
        assert corpus["cut"].keys().isdisjoint({"codes", "path_clean", "score"})
