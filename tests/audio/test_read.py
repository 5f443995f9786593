import hashlib
import io
import os
import re
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import soundfile
import torch
from ffmpeg_files import read_back
from numpy.testing import assert_allclose, assert_array_equal

from torchdataxx import audio
from torchdataxx import functional as F

from .audio_files import chunk, decode, encode, read, sound, verbatim_flac, wav, with_flac_length

PCM = (sound(3000, 2) * 32767).astype(np.int16)
TAGS = chunk(b"LIST", b"INFO" + chunk(b"ISFT", b"a recorder\0"))
ID3V2 = b"ID3\4\0\0\0\0\2\1" + bytes(257)
ID3V1 = b"TAG" + b"title".ljust(125, b"\0")
LOSSY = [("MP3", "MPEG_LAYER_III"), ("OGG", "VORBIS"), ("OGG", "OPUS")]
INTEGER_FORMATS = [
    *(("WAV", f"PCM_{bits}", endian) for bits in ("U8", 16, 24, 32) for endian in ("LITTLE", "BIG")),
    *(
        (format, subtype, "FILE")
        for format in ("WAV", "WAVEX", "RF64", "NIST")
        for subtype in ("PCM_24", "ULAW", "ALAW")
    ),
    *(("FLAC", f"PCM_{bits}", "FILE") for bits in ("S8", 16, 24)),
    *(("NIST", f"PCM_{bits}", endian) for bits in ("S8", 16, 32) for endian in ("LITTLE", "BIG")),
    ("AIFF", "PCM_16", "FILE"),
]


@pytest.fixture
def save(tmp_path):
    def save(data, name="clip.wav"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize("channels", [1, 2, 7])
@pytest.mark.parametrize(("format", "subtype", "endian"), INTEGER_FORMATS)
def test_integer_formats_equal_soundfile(save, format, subtype, endian, channels):
    data = encode(sound(20011, channels), format, subtype, endian=endian)
    for source in (data, save(data)):
        for dtype in ("int16", "int32", "float32"):
            assert_array_equal(read(source, getattr(torch, dtype)), decode(data, dtype), strict=True)
        assert_array_equal(read(source, offset=0.5, duration=0.25), decode(data)[8000:12000])
        info = audio.info(source)
        assert (info.frames, info.channels, info.sample_rate) == (20011, channels, 16000)


def test_defaults_are_int32_and_a_float_rate():
    wave, rate = audio.read_audio(wav(PCM))
    assert_array_equal(wave, PCM.astype(np.int32) << 16, strict=True)
    assert isinstance(rate, float) and rate == 16000


@pytest.mark.parametrize("subtype", ["ULAW", "ALAW"])
def test_every_companded_code(subtype):
    data = encode(sound(256), "WAV", subtype)[:-256] + bytes(range(256))
    assert_array_equal(read(data), decode(data))


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
@pytest.mark.parametrize("subtype", ["FLOAT", "DOUBLE"])
def test_floats_scale_to_full_range_and_saturate(subtype, endian):
    wave = np.float32([0, 0.5, -0.5, 1, -1, 3, -3] * 5)
    data = encode(wave, "WAV", subtype, endian=endian)
    assert_array_equal(read(data)[:, 0], wave)
    for dtype, top in ((torch.int16, 2**15), (torch.int32, 2**31)):
        assert_array_equal(read(data, dtype)[:, 0], np.clip(wave.astype(float) * top, -top, top - 1))


@pytest.mark.parametrize(("format", "subtype"), [*LOSSY, ("WAV", "IMA_ADPCM"), ("WAV", "GSM610")])
def test_lossy_formats_equal_soundfile(save, format, subtype):
    path = save(encode(sound(80000, 1 if subtype == "GSM610" else 2), format, subtype))
    expected = soundfile.read(path, soundfile.info(path).frames, dtype="float32", always_2d=True)[0]
    assert audio.info(path).frames == len(expected)
    assert_allclose(read(path), expected, atol=1e-4)
    for start in (1, 700, 1778, 16000, 41234, 76000, 79000):
        part = read(path, offset=start / 16000, duration=0.2)
        assert_allclose(part, expected[start : start + 3200], atol=1e-4)


@pytest.mark.parametrize(
    ("format", "subtype", "expected"),
    [
        ("WAV", "PCM_24", ("wav", "pcm", 24)),
        ("WAV", "FLOAT", ("wav", "float", 32)),
        ("NIST", "ULAW", ("sphere", "mu-law", 8)),
        ("FLAC", "PCM_16", ("flac", "pcm", 16)),
        ("MP3", None, ("mp3", "lossy", 0)),
        ("OGG", "VORBIS", ("ogg", "lossy", 0)),
        ("OGG", "OPUS", ("opus", "lossy", 0)),
    ],
)
def test_info_names_the_encoding(format, subtype, expected):
    info = audio.info(memoryview(encode(sound(8000), format, subtype)))
    assert (info.format, info.encoding, info.bits, info.duration) == (*expected, 0.5)


@pytest.mark.parametrize("after", [b"", TAGS])
@pytest.mark.parametrize("size", [None, 0, 0x7FFFF000, 0x7FFFEFFC, 0x7FFF0000, 0x7FFFFFFF, 0xFFFFFFFF])
@pytest.mark.parametrize("samples", [PCM, 0 * PCM, PCM[:0]], ids=["sound", "silence", "nothing"])
def test_wav_from_a_pipe_or_with_tags(samples, size, after):
    data = wav(samples, size=size, after=after)
    assert_array_equal(read(data, torch.int16), samples)
    assert audio.info(data).frames == len(samples)


@pytest.mark.parametrize(
    "before", [chunk(b"JUNK", bytes(5001)), *(b"note\3\0\0\0odd" + pad for pad in (b"\0", b"x", b""))]
)
def test_wav_with_chunks_before_the_data(save, before):
    data = wav(PCM, before=before)
    for source in (data, save(data)):
        assert_array_equal(read(source, torch.int16), PCM)


def test_plain_wav_past_4_gib(save):
    path = save(wav(PCM))
    os.truncate(path, path.stat().st_size + 2**32)
    assert audio.info(path).frames == len(PCM) + 2**30
    assert read(path, offset=2**30 / 16000).shape == PCM.shape
    with pytest.raises(ValueError, match="past its end"):
        read(path, offset=1e6)


@pytest.mark.parametrize("length", [0, 30000])
@pytest.mark.parametrize(("before", "after"), [(b"", b""), (ID3V2, b""), (b"", ID3V1), (ID3V2 * 2, ID3V2)])
def test_flac_with_tags_or_no_length(length, before, after):
    clean = encode(sound(30000), "FLAC")
    data = before + with_flac_length(clean, length) + after
    assert audio.info(data).frames == 30000
    assert_array_equal(read(data), decode(clean))
    assert_array_equal(read(data, offset=1), decode(clean)[16000:])


@pytest.mark.parametrize("bits", [12, 20])
def test_flac_with_an_unusual_sample_size(bits):
    samples = np.linspace(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1, 101).astype(np.int32)
    wave, _ = audio.read_audio(verbatim_flac(samples.tolist(), bits))
    assert_array_equal(wave[:, 0], samples << 32 - bits)


def test_flac_of_silence_is_longer_than_its_size_suggests():
    assert_array_equal(read(encode(np.zeros(500_000), "FLAC")), np.zeros((500_000, 1)))


def test_a_flipped_bit_in_flac_is_an_error():
    data = bytearray(encode(sound(30000), "FLAC"))
    data[len(data) // 2] ^= 4
    with pytest.raises(ValueError, match="damaged"):
        read(data)


def test_a_missing_flac_block_is_not_filled_with_silence():
    data = encode(sound(30000), "FLAC")
    header = data[data.index(b"\xff\xf8") :][:4]
    second, third = (data.index(header + bytes([number])) for number in (1, 2))
    with pytest.raises(ValueError, match="damaged"):
        read(data[:second] + data[third:])


def with_more_mp3_frames(data, extra):
    at = re.search(b"Xing|Info", data).end() + 4
    return data[:at] + struct.pack(">I", struct.unpack_from(">I", data, at)[0] + extra) + data[at + 4 :]


@pytest.mark.parametrize("damage", [lambda data: with_more_mp3_frames(data, 3), lambda data: data[:-400]])
def test_mp3_that_promises_a_few_more_samples(damage):
    data = damage(encode(sound(40000), "MP3"))
    assert_allclose(read(data), decode(data), atol=1e-6)
    assert audio.info(data).frames == len(decode(data))


def test_info_of_a_long_mp3():
    data = encode(sound(600_000), "MP3", compression_level=0)
    assert len(data) > 128 << 10
    for whole in (data, data + ID3V1, data[:-400]):
        assert audio.info(whole).frames == len(read(whole)) == len(decode(whole))
    generous = with_more_mp3_frames(data, 3)
    assert len(read(generous)) == len(decode(generous))
    assert audio.info(data + data).frames >= 1_200_000
    with pytest.raises(ValueError, match="cut short"):
        audio.info(data[:-50_000])


def test_mp3_with_tags():
    clean = encode(sound(40000), "MP3")
    assert_array_equal(read(ID3V2 + clean + ID3V1), read(clean))
    assert_array_equal(read(ID3V2 + bytes(100) + clean), read(clean))


@pytest.mark.parametrize("rate", [8000, 22050, 44100])
@pytest.mark.parametrize("mode", ["CONSTANT", "VARIABLE"])
def test_mp3_that_starts_inside_a_frame(rate, mode):
    data = encode(sound(40000), "MP3", rate=rate, bitrate_mode=mode, compression_level=0.5)
    with av.open(io.BytesIO(data)) as container:
        before, start = [packet.pos for packet in container.demux()][5:7]
    expected = read(data[start:])
    assert len(expected) > 30000
    assert_allclose(expected[-9000:], read_back(data[start:])[-9000:], atol=1e-4)
    for cut in range(before + 1, start, 29):
        assert_array_equal(read(data[cut:]), expected)
    # What is left of a frame may look like the header of MP3 or AAC.
    for rest in (b"\xff\xfb\x90\0", b"\xff\xf1\x50\x80", ID3V2 + b"rest"):
        assert_array_equal(read(rest + data[start:] + ID3V1), expected)


@pytest.mark.parametrize("change", [lambda data: data, lambda data: data[1000:], lambda data: data + data])
def test_segments_of_a_long_mp3_equal_the_whole(save, change):
    for seed, frames in ((0, 600_000), (1, 500_000)):  # the second file takes the place of the first
        data = change(encode(sound(frames, seed=seed), "MP3", compression_level=0))
        assert len(data) > 128 << 10
        path, whole = save(data), read(data)
        for start in (len(whole) - 900, 0, 1, *range(7777, len(whole), 91234)):
            assert_allclose(read(path, offset=start / 16000, duration=0.2), whole[start : start + 3200], atol=1e-6)
        assert_array_equal(read(path), whole)


def test_variable_rate_mp3_without_a_length_is_read_to_its_end():
    wave = sound(160000)
    wave[8000:-8000] = 0  # the first frames are the largest, so a guess from them falls short
    data = encode(wave, "MP3", bitrate_mode="VARIABLE")
    decoded = read(data[data.index(data[:2], 100) :])
    assert 0 <= len(decoded) - len(wave) < 3000
    assert np.abs(decoded[-6000:]).max() > 0.4


@pytest.mark.parametrize(
    ("format", "subtype"), [("WAV", None), ("WAV", "IMA_ADPCM"), ("RF64", None), ("NIST", None), ("FLAC", None), *LOSSY]
)
def test_a_cut_file_is_an_error_with_its_path(save, format, subtype):
    data = encode(sound(48000), format, subtype)
    for size in (3, 11, 30, len(data) // 3, len(data) // 2 + 1):
        path = save(data[:size])
        with pytest.raises(ValueError, match=re.escape(str(path)) + ".*(cut short|damaged)"):
            read(path)


@pytest.mark.parametrize(
    ("format", "subtype"),
    [("AIFF", "PCM_16"), ("AIFF", "FLOAT"), ("AU", None), ("CAF", None), ("W64", None), ("SVX", None)],
)
def test_a_cut_in_the_rarer_formats_is_an_error(save, format, subtype):
    data = encode(sound(48000), format, subtype)
    assert_array_equal(read(data), decode(data))
    for size in (len(data) // 2, len(data) - 2):
        path = save(data[:size])
        for call in (audio.read_audio, audio.info):
            with pytest.raises(ValueError, match=re.escape(str(path)) + ".*cut short"):
                call(path)


@pytest.mark.parametrize("size", [0, 0x7F000008, 0xFFFFFFFF])
def test_aiff_from_a_pipe(size):
    data = encode(PCM, "AIFF")
    at = data.index(b"SSND") + 4
    assert_array_equal(read(data[:at] + struct.pack(">I", size) + data[at + 4 :]), decode(data))


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_ogg_cut_between_pages_is_an_error(save, subtype):
    data = encode(sound(80000), "OGG", subtype)
    assert_array_equal(read(data + ID3V1), read(data))
    pages = [match.start() for match in re.finditer(b"OggS", data)]
    assert len(pages) > 4
    for size in pages[1:]:
        for cut in (data[:size], data + data[:size], data[:size] + data):
            path = save(cut)
            for call in (audio.read_audio, audio.info):
                with pytest.raises(ValueError, match=re.escape(str(path)) + ".*cut short"):
                    call(path)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(("format", "subtype"), [("WAV", "FLOAT"), ("WAV", "DOUBLE"), ("AIFF", "FLOAT")])
def test_a_sample_that_is_not_finite_is_an_error(save, format, subtype, value):
    for index in (0, 411, 1000):
        wave = sound(1001, 2)
        wave[index, 1] = value
        path = save(encode(wave, format, subtype))
        message = f"{re.escape(str(path))}.*sample {index} is NaN or infinite"
        for dtype in (torch.float32, torch.int16):
            with pytest.raises(ValueError, match=message):
                read(path, dtype)
        with pytest.raises(ValueError, match=message):
            F.read_audio_transform(mono=True, sample_rate=8000)({"path": path})


def test_a_cut_flac_without_a_length_is_an_error():
    with pytest.raises(ValueError, match="cut short"):
        read(with_flac_length(encode(sound(48000), "FLAC"), 0)[:-1000])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html>\n<html><body>Not found</body></html>\n", "text, not audio"),
        (b"\0\0\0\x20ftypM4A " + bytes(100), "damaged"),
        (b"RIFF\4\0\0\0AVI ", "not WAV"),
        (bytes(range(256)), "is not WAV, FLAC"),
        (wav(PCM, rate=0), "sample rate of 0"),
        (wav(PCM).replace(b"\4\0\x10\0data", b"\3\0\x10\0data"), "inconsistent"),
        (wav(PCM, before=chunk(b"JUNK", b"") * 2000), "first 1024 chunks"),
        (encode(PCM, "NIST").replace(b"-s3 pcm", b"-s26 pcm,embedded-shorten-v2.00"), "shorten"),
        (encode(PCM, "OGG") + encode(PCM, "OGG", rate=8000), "streams differ in sample rate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause(save, data, cause):
    path = save(data)
    for call in (audio.read_audio, audio.info):
        with pytest.raises(ValueError, match=f"{re.escape(str(path))}.*{cause}"):
            call(path)


def test_a_header_that_claims_terabytes():
    rf64 = encode(PCM, "RF64")
    for data in (
        rf64[:28] + struct.pack("<Q", 2**42) + rf64[36:],
        with_flac_length(encode(sound(3000, 8), "FLAC", "PCM_24"), 2**36 - 1),
        encode(PCM, "NIST").replace(b"sample_count -i 3000", b"sample_count -i 999999999999"),
        with_more_mp3_frames(encode(PCM, "MP3"), 2**31),
    ):
        for call in (audio.read_audio, audio.info):
            with pytest.raises(ValueError, match="cut short"):
                call(data)


@pytest.mark.parametrize("name", ["really flac.wav", "café 語.FLAC", "|touch x", "-", "no extension"])
def test_a_path_is_only_a_path(save, monkeypatch, name):
    monkeypatch.chdir(save(encode(PCM, "FLAC"), name).parent)
    assert_array_equal(read(name, torch.int16), PCM)


def test_paths_that_are_not_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, error in (("missing", FileNotFoundError), ("", IsADirectoryError), ("pipe", ValueError)):
        with pytest.raises(error, match=re.escape(str(tmp_path / name))):
            read(tmp_path / name)
    with pytest.raises(ValueError, match=r"(?i)nul"):
        read("a\0b")


def test_bad_arguments():
    for options in ({"offset": -1}, {"duration": float("nan")}, {"offset": 1}):
        with pytest.raises(ValueError, match=next(iter(options))):
            read(wav(PCM), **options)
    with pytest.raises(TypeError, match="int16, int32 or float32"):
        read(wav(PCM), torch.int64)


def test_the_result_shares_nothing_with_the_bytes():
    data = bytearray(wav(PCM))
    read(data, torch.int16)[:] = 0
    assert data == wav(PCM)


def test_many_threads_get_their_own_results_and_errors():
    good = [encode(sound(4000), *kind) for kind in [*LOSSY, ("FLAC", None)]]
    files = [*good, *(data[:40] for data in good), bytes(99)]

    def attempt(data):
        try:
            return read(data).tobytes()
        except ValueError as error:
            return str(error)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(attempt, files * 30)) == [attempt(data) for data in files] * 30


def test_durations_of_many_files(save):
    paths = [str(save(wav(PCM[:n]), f"{n}.wav")) for n in range(300)] + [str(save(b"junk")), "missing.wav"]
    assert_array_equal(audio._durations(paths), [*(np.arange(300) / 16000), np.nan, np.nan], strict=True)


def test_public_flac_samples_match_their_md5(shared_data):
    paths = sorted((shared_data / "formats" / "flac").glob("*.flac"))
    assert paths
    for path in paths:
        bits = audio.info(path).bits
        samples = (read(path, torch.int32) >> (32 - bits)).reshape(-1, 1).view(np.uint8)[:, : (bits + 7) // 8]
        assert hashlib.md5(samples.tobytes()).digest() == path.read_bytes()[26:42], path.name


def test_other_public_samples(shared_data):
    paths = [*(shared_data / "formats").glob("wav/*.wav"), *(shared_data / "formats").glob("other/*.*")]
    assert paths
    for path in paths:
        if re.search("early-eof|incomplete-chunk|inconsistent", path.name):
            with pytest.raises(ValueError, match=r"cut short|inconsistent"):
                read(path)
        else:
            assert_allclose(
                read(path), decode(path.read_bytes()), atol=1e-4 * (path.suffix != ".wav"), err_msg=path.name
            )


def test_vorbis_with_damaged_codebooks_and_right_checksums():
    data = encode(sound(8000), "OGG", "VORBIS")
    start, end = (match.start() for match in list(re.finditer(b"OggS", data))[1:3])
    for at in range(data.index(b"\5vorbis") - start + 7, end - start, 23):
        page = bytearray(data[start:end])
        page[at] ^= 0x11
        page[22:26] = bytes(4)
        page[22:26] = struct.pack("<I", ogg_checksum(page))
        try:
            assert read(data[:start] + page + data[end:], offset=0.4).shape == (1600, 1)
        except ValueError as error:
            assert re.search("damaged|cut short", str(error))


def test_opus_with_huge_positions_is_refused():
    data = encode(sound(700), "OGG", "OPUS")
    page = bytearray(data[data.rindex(b"OggS") :])
    for position in (2**62, 2**63 + 5, 2**64 - 2**40):
        page[6:14], page[22:26] = struct.pack("<Q", position), bytes(4)
        page[22:26] = struct.pack("<I", ogg_checksum(page))
        with pytest.raises(ValueError, match=r"damaged|cut short"):
            read(data[: -len(page)] + page)


def ogg_checksum(page):
    """zlib's CRC with its bits reversed, and without its two inversions."""
    mirrored = np.packbits(np.unpackbits(np.frombuffer(page, np.uint8)), bitorder="little")
    return int(f"{zlib.crc32(mirrored, 0xFFFFFFFF) ^ 0xFFFFFFFF:032b}"[::-1], 2)
