import json
import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from torchdataxx.corpora._layouts import guess_format


def test_the_summary_and_the_histogram(run, manifest):
    output = run("inspect", manifest)
    for line in "Clips +12", "Hours +0.005", "Speakers +3", r"16000 Hz \(12 clips\)", "0.25 to 3.00 s, median 1.62":
        assert re.search(line, output)
    bins = [(float(low), float(high), int(n)) for low, high, n in re.findall(r"([\d.]+) - ([\d.]+) +(\d+)", output)]
    assert sum(n for *_, n in bins) == 12
    assert all(n == sum(low <= k / 4 < high for k in range(1, 13)) for low, high, n in bins)


def test_the_histogram_as_a_picture(run, manifest, tmp_path):
    image = pytest.importorskip("matplotlib.image")
    run("inspect", manifest, "--histogram", tmp_path / "durations.png")
    assert image.imread(tmp_path / "durations.png").std() > 0.05


def test_all_bad_files_are_listed(run, manifest, damage):
    output = run("inspect", manifest, status=1)
    assert re.search(r"2 bad files:\n  2\.flac: .*\n  9\.flac: ", output)
    assert "1 bad file:" in run("inspect", manifest, "--quick", status=1)


def test_names_are_never_markup_or_terminal_codes(run, manifest):
    manifest.with_name("[bold]\x1b[2J:smile:.wav").write_text("not audio")
    output = run("inspect", manifest.parent, "--format", "folder", status=1)
    assert "  [bold]\\x1b[2J:smile:.wav: " in output
    assert "\x1b" not in output


def test_errors_are_plain(run, manifest, tmp_path):
    assert "error: No such file or directory" in run("inspect", tmp_path / "absent", status=1)
    assert "--root has no meaning" in run("inspect", tmp_path, "--format", "folder", "--root", tmp_path, status=1)
    manifest.with_name("4.flac").unlink()
    assert "list.txt, line 5: there is no audio file" in run("inspect", manifest, status=1)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["metadata.csv", "wavs/a.wav"], "ljspeech"),
        (["README.TXT", "dev/1/2/1-2.trans.txt", "dev/1/2/1-2-0.flac"], "librispeech"),
        (["1/2/a.normalized.txt", "1/2/a.wav"], "libritts"),
        (["validated.tsv", "clips/a.mp3"], "common_voice"),
        (["wav.scp"], "kaldi"),
        (["0.tar"], "webdataset"),
        (["a/b.opus", "a/b.pt"], "folder"),
        (["0.pt"], "shards"),
    ],
)
def test_formats_are_told_from_names(tmp_path, files, expected):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert guess_format(tmp_path).value == expected


def test_a_folder_with_a_manifest_is_not_taken_for_bare_audio(run, manifest):
    assert "holds 'list.txt'" in run("inspect", manifest.parent, status=1)


def test_importing_the_package_imports_no_extra():
    script = "import sys, torchdataxx; print({'typer', 'rich', 'fsspec', 'ray', 'matplotlib'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout == b"set()\n"


@pytest.mark.parametrize("options", [(), ("--quick",)])
@pytest.mark.parametrize("segment", [{}, {"offset": 0.25}])
def test_wrong_durations_in_a_manifest_are_bad(run, manifest, options, segment):
    rows = [{"audio_filepath": "5.flac", "duration": 1500}, {"audio_filepath": "4.flac", "duration": 1}]
    manifest.write_text("\n".join(json.dumps(row | segment) for row in rows))
    output = run("inspect", manifest, "--format", "jsonl", *options, status=1)
    assert re.search(r"1 bad file:\n  5\.flac.*: .* 1500(\.25)? s, but .* 1\.(5|25)", output)


def test_a_packed_set_is_compared_with_its_checksums(run, manifest, tmp_path):
    run("pack", manifest, tmp_path / "packed")
    run("inspect", tmp_path / "packed")
    (shard,) = (tmp_path / "packed").glob("*.safetensors")
    shard.write_bytes(shard.read_bytes()[:-4] + b"oops")
    for path in shard, shard.parent:
        assert f"1 bad shard:\n  {shard.name}" in run("inspect", path, status=1)
    run("inspect", shard.parent, "--quick")


def listed_under_headings(output):
    sections = re.findall(r"^(\d+) clips? with (.*):\n((?:  .*\n)+)", output, re.MULTILINE)
    assert all(int(number) == len(lines.splitlines()) for number, _, lines in sections)
    return {kind: re.findall(r"^  (.*?)\.\w+: ", lines, re.MULTILINE) for _, kind, lines in sections}


def test_doubtful_clips_are_counted_and_named(run, tmp_path):
    tone = np.sin(np.arange(16000) * 2 * np.pi / 40)
    clipped = np.clip(3 * tone, -1, 1)
    clips = {
        "full scale.wav": (tone, "PCM_16", "A quick speaker says about this much."),
        "faint.wav": (np.round(tone) / 32768, "PCM_16", "今天天气很好。"),
        "overshoot.wav": (np.append(0.5 * tone, 1.3), "FLOAT", "Fine."),
        "zeros.flac": (0 * tone, "PCM_16", "Nothing."),
        "offset.wav": (0 * tone, "ALAW", "Nothing."),
        "unscaled.wav": (20000 * tone, "FLOAT", "Loud."),
        "clipped.wav": (clipped, "PCM_16", "Harsh."),
        "clipped and lowered.wav": (0.5 * clipped, "PCM_24", "Harsh."),
        "clipped and encoded.mp3": (clipped, None, "Harsh."),
        "blank.wav": (tone / 2, "PCM_16", " "),
        "empty.wav": (tone / 2, "PCM_16", ""),
        "wordy.wav": (tone / 2, "PCM_16", "Far too many words. " * 4),
        "wordy in Chinese.wav": (tone / 2, "PCM_16", "今天天气很好。" * 4),
    }
    for name, (wave, subtype, _) in clips.items():
        soundfile.write(tmp_path / name, wave, 16000, subtype)
    rows = [json.dumps({"audio_filepath": name, "text": text}) for name, (*_, text) in clips.items()]
    (tmp_path / "list.jsonl").write_text("\n".join(rows))

    about_text = {"an empty transcript": ["blank", "empty"], "too much text": ["wordy in Chinese", "wordy"]}
    assert listed_under_headings(run("inspect", tmp_path / "list.jsonl", "--quick")) == about_text
    output = run("inspect", tmp_path / "list.jsonl")
    assert listed_under_headings(output) == about_text | {
        "digital silence": ["offset", "zeros"],
        "samples far beyond 1": ["unscaled"],
        "heavy clipping": ["clipped and encoded", "clipped and lowered", "clipped"],
    }
    assert "unscaled.wav: the peak is 20000" in output


def test_real_speech_raises_no_doubt(run, shared_data):
    for corpus in ("LJSpeech-1.1", "LibriSpeech"):
        assert listed_under_headings(run("inspect", shared_data / corpus)) == {}


def test_a_nan_makes_a_file_bad(run, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.float32([0, 0.5, np.nan]), 16000, "FLOAT")
    assert re.search(r"1 bad file:\n  a\.wav: .*a\.wav.*sample 2 is NaN", run("inspect", tmp_path, status=1))
