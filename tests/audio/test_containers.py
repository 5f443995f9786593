"""The formats that are read through FFmpeg."""

import os
import re
import socket
import struct
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import torch
from ffmpeg_files import read_back, write
from numpy.testing import assert_allclose, assert_array_equal

import torchdataxx as tdx
from torchdataxx import audio
from torchdataxx import functional as F

from .audio_files import decode, encode, read, sound
from .test_mutations import mutations

FRAMES = 120_000
# The decoder makes up noise for some bands otherwise, which is other noise after a seek.
AAC = {"codec_options": {"aac_pns": "0", "aac_coder": "fast"}}
OPUS = {"codec_options": {"compression_level": "0", "b": "96000"}}
KINDS = {
    "m4a": (1, "ipod", "aac", 16000, AAC),
    "m4a with its index first": (2, "ipod", "aac", 44100, AAC),
    "m4a trimmed by an edit list": (1, "ipod", "aac", 16000, {**AAC, "start": -15000}),
    "m4a alac": (2, "ipod", "alac", 16000, {}),
    "mp4 in fragments": (1, "mp4", "aac", 16000, {**AAC, "movflags": "empty_moov", "frag_duration": "1000000"}),
    "mp4 with video": (1, "mp4", "aac", 22050, {**AAC, "video": True}),
    "aac": (1, "adts", "aac", 16000, AAC),
    "webm": (2, "webm", "libopus", 48000, OPUS),
    "webm of narrow speech": (1, "webm", "libopus", 16000, {"codec_options": {"b": "10000", "application": "voip"}}),
    "webm live": (1, "webm", "libopus", 48000, {**OPUS, "live": "1"}),
    "webm vorbis": (2, "webm", "vorbis", 44100, {"codec_options": {"strict": "experimental"}}),
    "mkv with video": (1, "matroska", "aac", 44100, {**AAC, "video": True}),
    "mka flac": (6, "matroska", "flac", 44100, {}),
    "mka mp3": (1, "matroska", "libmp3lame", 44100, {}),
    "mka 8 bits": (2, "matroska", "pcm_u8", 8000, {}),
    "mka doubles": (2, "matroska", "pcm_f64le", 8000, {}),
    "wma": (2, "asf", "wmav2", 16000, {}),
    "ogg flac": (1, "ogg", "flac", 16000, {}),
}


@cache
def file_of(kind):
    if kind == "amr":  # FFmpeg has no encoder of its own for it, but any bits make a frame
        payloads = np.random.default_rng(0).integers(0, 256, (60, 31), np.uint8)
        return b"#!AMR\n" + b"".join(b"\x3c" + payload.tobytes() for payload in payloads)
    channels, format, codec, rate, options = KINDS[kind]
    if kind == "m4a with its index first":
        options = {**options, "moov_size": "4000"}
    return write(sound(FRAMES, channels), format, codec, rate, **options)


@pytest.mark.parametrize("kind", [*KINDS, "amr"])
def test_wholes_and_parts_equal_ffmpeg(tmp_path, kind):
    data = file_of(kind)
    expected = read_back(data)
    (tmp_path / "clip").write_bytes(data)
    for source in (data, tmp_path / "clip"):
        info = audio.info(source)
        assert (info.frames, info.channels) == expected.shape
        assert_array_equal(read(source), expected)
        for start in (1, len(expected) // 2, len(expected) * 3 // 4, len(expected) - 700, len(expected)):
            part = read(source, offset=start / info.sample_rate, duration=3000 / info.sample_rate)
            assert_allclose(part, expected[start : start + 3000], atol=2e-3 if "webm" in kind else 1e-6)


@pytest.mark.parametrize("kind", ["m4a", "mp4 with video", "webm", "mkv with video", "mka mp3"])
def test_the_encoders_delay_is_removed(kind):
    wave = read(file_of(kind))[:, 0]
    original = sound(FRAMES, KINDS[kind][0])[:, 0]
    assert 0 <= len(wave) - FRAMES < 1024
    assert np.argmax(np.correlate(wave[4000:12000], original[6000:10000])) == 2000


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("m4a", ("mp4", "lossy", 0, 16000)),
        ("aac", ("aac", "lossy", 0, 16000)),
        ("webm of narrow speech", ("matroska", "lossy", 0, 48000)),
        ("mka flac", ("matroska", "pcm", 16, 44100)),
        ("mka doubles", ("matroska", "float", 64, 8000)),
        ("amr", ("amr", "lossy", 0, 8000)),
        ("wma", ("asf", "lossy", 0, 16000)),
    ],
)
def test_info_names_the_encoding(kind, expected):
    info = audio.info(file_of(kind))
    assert (info.format, info.encoding, info.bits, info.sample_rate) == expected


def test_aac_with_tags():
    tagged = b"ID3\4\0\0\0\0\2\1" + bytes(257) + file_of("aac") + b"TAG" + bytes(125)
    assert_array_equal(read(tagged), read_back(file_of("aac")))


@pytest.mark.parametrize("codec", ["vorbis", "libopus"])
def test_chained_ogg_is_its_links_in_turn(tmp_path, codec):
    options = {"codec_options": {"strict": "experimental"}, "fflags": "bitexact"}  # all get one serial number
    links = [write(sound(frames, 2, frames), "ogg", codec, 48000, **options) for frames in (9000, 100_000, 20000)]
    expected = np.concatenate([read_back(link) for link in links])
    (tmp_path / "chain.ogg").write_bytes(b"".join(links))
    for source in (b"".join(links), tmp_path / "chain.ogg"):
        assert audio.info(source).frames == len(expected)
        assert_array_equal(read(source), expected)
        assert_allclose(read(source, offset=2, duration=0.5), expected[96000:120000], atol=2e-3)


def test_chained_vorbis_gains_no_samples_at_the_joins():
    links = [encode(sound(frames), "OGG", "VORBIS") for frames in (20000, 30000)]
    assert_allclose(read(b"".join(links)), np.concatenate([decode(link) for link in links]), atol=1e-4)


@pytest.mark.parametrize("kind", [*KINDS, "amr"])
def test_a_cut_file_is_an_error_with_its_path(tmp_path, kind):
    data = file_of(kind)
    for size in (30, len(data) // 2 + 1, len(data) * 9 // 10):
        (tmp_path / "clip").write_bytes(data[:size])
        for call in (audio.read_audio, audio.info):
            with pytest.raises(ValueError, match=re.escape(str(tmp_path / "clip")) + ".*(cut short|damaged)"):
                call(tmp_path / "clip")


@pytest.mark.parametrize("kind", ["webm", "webm live", "mkv with video"])
@pytest.mark.parametrize("filler", [bytes(2000), np.random.default_rng(0).bytes(2000)], ids=["zeros", "noise"])
def test_a_damaged_stretch_of_matroska_is_not_passed_over(kind, filler):
    data = file_of(kind)
    middle = len(data) // 2
    with pytest.raises(ValueError, match="damaged"):
        read(data[:middle] + filler + data[middle + len(filler) :])


def test_errors_name_the_cause():
    with pytest.raises(ValueError, match="changes its sample rate"):
        read(file_of("aac") + write(sound(9000), "adts", "aac", 8000))
    with pytest.raises(ValueError, match="has no audio"):
        read(file_of("mp4 with video").replace(b"soun", b"meta").replace(b"mp4a", b"mett").replace(b"esds", b"free"))
    with pytest.raises(ValueError, match="sample 5 is NaN"):
        read(write(np.float32([[0]] * 5 + [[np.nan]]), "matroska", "pcm_f32le", 8000))


def test_tags_that_are_not_utf_8_do_no_harm():
    assert_array_equal(read(file_of("webm").replace(b"Lavf", b"\xff\xfe\xe9f")), read(file_of("webm")))


@pytest.mark.parametrize(("format", "codec"), [("ipod", "aac"), ("adts", "aac"), ("webm", "libopus"), ("asf", "wmav2")])
def test_damage_gives_a_result_or_an_error(capfd, format, codec):
    for mutant in mutations(write(sound(20000), format, codec, 48000), 100):
        try:
            wave = read(mutant)
        except ValueError as error:
            assert f"<{len(mutant)} bytes>" in str(error)
        else:
            assert len(wave) == audio.info(mutant).frames
    assert capfd.readouterr().err == ""


def with_reference(data, name):
    """The same MP4 file, saying that its sound is in another one. Its index is at its end, so nothing moves."""
    name = name.encode()
    levels = struct.pack(">HH", 1, 1)
    path = struct.pack(">HH", 2, len(name) + len(name) % 2) + name + bytes(len(name) % 2)
    alias = bytes(4 + 10 + 28 + 12 + 64 + 16) + levels + bytes(16) + path + b"\xff\xff\0\0"
    entry = struct.pack(">I4s", 8 + len(alias), b"alis") + alias
    at = data.rindex(b"url ") - 4
    changed = bytearray(data[:at] + entry + data[at + 12 :])
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        place = data.rindex(box, 0, at) - 4
        struct.pack_into(">I", changed, place, struct.unpack_from(">I", data, place)[0] + len(entry) - 12)
    return bytes(changed)


def test_nothing_that_a_file_names_is_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.aac").write_bytes(file_of("aac"))
    (tmp_path / "other.m4a").write_bytes(file_of("m4a"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/other.aac"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{}\n#EXT-X-ENDLIST\n"
        texts = [playlist.format(url), playlist.format("other.aac"), "ffconcat version 1.0\nfile other.aac\n"]
        files = [start + text.encode() for text in texts for start in (b"", b"\0\0\0\x08ftyp", b"\xff\xf1\0\0")]
        for data in [*files, with_reference(file_of("m4a"), "/other.m4a")]:
            for name in ("list.m3u8", "list.m4a"):
                (tmp_path / name).write_bytes(data)
                with pytest.raises(ValueError, match=r"playlist|damaged"):
                    read(name)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("name", ["concat:a.m4a|a.m4a", "file:a.m4a", "%d.m4a", os.fsdecode(b"caf\xe9.m4a")])
def test_a_path_is_only_a_path(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.m4a").write_bytes(file_of("aac"))
    (tmp_path / name).write_bytes(file_of("m4a"))
    assert_array_equal(read(name), read_back(file_of("m4a")))


def test_a_long_file_that_changes_is_measured_again(tmp_path):
    for frames in (300_000, 290_000):
        data = write(sound(frames), "matroska", "pcm_f32le", 16000)
        (tmp_path / "long.mka").write_bytes(data.ljust(1_300_000, b"\0"))
        assert audio.info(tmp_path / "long.mka").frames == frames


def test_a_folder_goes_through_a_pipelines_workers(tmp_path):
    kinds = {"a.m4a": "m4a", "b.MP4": "mp4 with video", "c.aac": "aac", "d.webm": "webm", "e.mka": "mka mp3"}
    kinds |= {"f.amr": "amr", "g.wma": "wma", "h.mkv": "mkv with video"}
    for name, kind in kinds.items():
        (tmp_path / name).write_bytes(file_of(kind))
    clips = tdx.corpora.folder(tmp_path)
    assert list(clips.keys) == list(kinds)
    sampler = clips.permute_sample(seed=0).map(F.read_audio_transform(crop=5000)).queue(3)
    for _ in range(2 * len(kinds)):
        item = sampler.sample()
        whole, start = read_back(file_of(kinds[os.path.basename(item["path"])])), item["wave_start"]  # noqa: PTH119
        assert item["duration"] == len(whole) / item["sr"]
        assert torch.allclose(item["wave"], torch.from_numpy(whole[start : start + 5000]), atol=2e-3)


def test_pyav_is_loaded_when_it_is_first_needed(tmp_path):
    (tmp_path / "a.flac").write_bytes(encode(sound(99), "FLAC"))
    (tmp_path / "a.m4a").write_bytes(file_of("m4a"))
    script = (
        "import sys, torchdataxx\nfor path in sys.argv[1:]: torchdataxx.audio.info(path); print('av' in sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.flac", tmp_path / "a.m4a"]
    assert subprocess.run(command, check=True, capture_output=True).stdout == b"False\nTrue\n"
