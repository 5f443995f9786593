"""espeak-ng's instances under threads, forks, crashes and a broken installation."""

import os
import re
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import torchdataxx as tdx
from torchdataxx import text

LINES = ["I will", "record", "have", "read", "Привет, мир!", 'Les "amis" du football', "4.16 meters", "ᄃᅶᅙᆛ 😀"] * 25

# Each of these crashes espeak-ng 1.51 in a different place.
CRASHES = [
    ("kl", "98"),
    ("shn", "72883,926275248.190024404,35836"),
    ("it", "ᅽᆢᇄᄿ"),
    ("de", "ᅒᆦᄒᆷᇓᅓᆧ アねだぁバグヌゲ40"),
    ("ja", "🧷🌰🡀🍄"),
    ("hi", "$$jFHI"),
    ("hi", "🔟📹😳🨎next"),
    ("hi", "-----------ぷ"),
    ("ga", "64134,307,,0362126.382642684253085,5211"),
    ("fr-fr", "'s" * 70),
    ("nl", "ess" * 70),
]


def pipeline(lines=LINES):
    items = tdx.immediate_dataset({f"{i:04}": {"text": line} for i, line in enumerate(lines)}).iterate()
    return items.map(text.phonemize_transform("text", "ru", "ru")).map(text.phonemize_transform("text", "en"))


def run_python(code, **environment):
    command = [sys.executable, "-c", "import os\nfrom torchdataxx import text\n" + textwrap.dedent(code)]
    return subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True, timeout=60)


def resources():
    maps = Path("/proc/self/maps").read_text()
    return {
        "descriptors": len(list(Path("/proc/self/fd").iterdir())),
        "copies": len(set(re.findall(r"(\d+) +/memfd:espeak-ng", maps))),
        "megabytes": int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20,
    }


@pytest.mark.parametrize("n_threads", [2, 4, 64])
def test_two_languages_on_many_threads_give_what_one_thread_gives(n_threads):
    expected = [(text.phonemize(line, "ru"), text.phonemize(line)) for line in LINES]
    assert [(item["ru"], item["en"]) for item in pipeline().queue(n_threads, 64)] == expected
    assert 1 <= resources()["copies"] <= os.cpu_count()


def test_many_calls_and_rebuilt_pipelines_leak_nothing():
    list(pipeline().queue(64, 4))
    before = resources()
    for i in range(5000):
        text.phonemize("football", "fr-fr" if i % 5 == 0 else "en-us")  # In French it loads a second dictionary.
    for _ in range(200):
        assert len(list(pipeline(LINES[:4]).queue(4, 4))) == 4
    after = resources()
    assert after["descriptors"] <= before["descriptors"] and after["copies"] <= os.cpu_count()
    if "libasan" not in Path("/proc/self/maps").read_text():  # which holds freed memory back
        assert after["megabytes"] < before["megabytes"] + 30


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_workers_are_busy_can_phonemize():
    with pipeline(LINES * 20).queue(4, 4000) as busy:
        busy.sample()
        for _ in range(5):
            if (child := os.fork()) == 0:
                try:
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.alarm(20)
                    os._exit(text.phonemize("hola", "es") != "ˈola")
                finally:
                    os._exit(2)
            assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(("language", "line"), CRASHES, ids=range(len(CRASHES)))
def test_text_that_crashes_espeak_gives_a_result_or_an_error(language, line):
    def outcome():
        try:
            return text.phonemize(line, language)
        except ValueError as error:
            assert "espeak-ng" in str(error)
            return "refused"

    plain = text.phonemize("a 1", language)
    assert outcome() == outcome() != ""
    assert text.phonemize("a 1", language) == plain


def test_a_crash_elsewhere_still_reaches_the_handler_from_before():
    result = run_python("""
        import ctypes, faulthandler, resource, threading, time
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        faulthandler.enable()
        threading.Thread(target=text.phonemize, args=["7777, " * 16000], daemon=True).start()
        time.sleep(0.05)
        ctypes.string_at(0)
    """)
    assert result.returncode != 0 and "Fatal Python error: Segmentation fault" in result.stderr


def test_a_broken_installation_says_what_to_install_and_the_process_goes_on(tmp_path):
    # The program hangs under a preloaded sanitiser.
    version = subprocess.check_output(["env", "-u", "LD_PRELOAD", "espeak-ng", "--version"], text=True)
    partial = tmp_path / "no-english"
    partial.mkdir()
    for entry in Path(version.split("Data at:")[1].strip()).iterdir():
        if entry.name != "en_dict":
            (partial / entry.name).symlink_to(entry)
    faults = [
        ("PHONEMIZER_ESPEAK_LIBRARY", str(tmp_path / "absent.so"), "absent.so"),
        ("PHONEMIZER_ESPEAK_LIBRARY", "libm.so.6", "no function"),
        ("PHONEMIZER_ESPEAK_DATA_PATH", str(tmp_path / "absent"), "does not exist"),
        ("PHONEMIZER_ESPEAK_DATA_PATH", str(tmp_path), "is missing"),
        ("PHONEMIZER_ESPEAK_DATA_PATH", str(partial), "no dictionary"),
    ]
    result = run_python(f"""
        for name, value, cause in {faults!r}:
            os.environ[name] = value
            try:
                text.phonemize("hello")
            except RuntimeError as error:
                print(cause in str(error) and "apt install espeak-ng" in str(error) or error)
            del os.environ[name]
        print(text.phonemize("no", "es") == "nˈo")
    """)
    assert result.stdout.split() == ["True"] * 6, result.stderr
