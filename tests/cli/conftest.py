import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from torchdataxx.cli.app import app


@pytest.fixture
def run():
    """Runs the command, checks its exit status and that it raised nothing, and returns what it printed."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def manifest(tmp_path):
    """A file list of 12 FLAC clips by 3 speakers. Clip n lasts (n + 1) / 4 seconds."""
    folder = tmp_path / "corpus"
    folder.mkdir()
    for n in range(12):
        samples = np.random.default_rng(n).integers(-3000, 3000, (n + 1) * 4000, np.int16)
        soundfile.write(folder / f"{n}.flac", samples, 16000)
    (folder / "list.txt").write_text("".join(f"{n}.flac|s{n % 3}|Number {n}.\n" for n in range(12)))
    return folder / "list.txt"


@pytest.fixture
def damage(manifest):
    """Spoils one clip's header and cuts another short, and returns the function that mends them."""
    contents = {path: path.read_bytes() for path in (manifest.with_name("2.flac"), manifest.with_name("9.flac"))}
    for (path, content), spoil in zip(contents.items(), (lambda c: b"<html>", lambda c: c[:-9000]), strict=True):
        path.write_bytes(spoil(content))
    return lambda: [path.write_bytes(content) for path, content in contents.items()]
