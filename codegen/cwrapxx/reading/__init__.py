"""From a YAML file to entries: what was typed, with the right keys and shapes but no meaning yet."""

from pathlib import Path

from cwrapxx.faults import Faults
from cwrapxx.reading.decoding import decode
from cwrapxx.reading.entries import FileEntry
from cwrapxx.reading.yaml_tree import read_tree


def read_file(path: Path, faults: Faults) -> FileEntry:
    return decode(FileEntry, read_tree(path, faults), faults)
