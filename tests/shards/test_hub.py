"""Shards at hf://, read by huggingface_hub's own file system from a hub on the loopback interface."""

import hashlib
import http.server
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from torchdataxx.shards import list_shards, load_shard, load_shards

fsspec = pytest.importorskip("fsspec")
hub_settings = pytest.importorskip("huggingface_hub.constants")

FOLDER = "hf://datasets/lab/speech/set"
API, FILES = "/api/datasets/lab/speech", "/datasets/lab/speech/resolve/main/"


class Hub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        if not self.server.exists:
            self.reply(b"", 404, {"X-Error-Code": "RepoNotFound"})
        elif path.startswith(f"{API}/tree/"):
            self.server.requests["listing"] += 1
            self.reply(self.describe(self.server.files))
        elif path.startswith(API):
            self.server.requests["repository"] += 1
            self.reply(b'{"id": "lab/speech"}')
        else:
            self.download(path.removeprefix(FILES))

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.reply(self.describe(path for path in form["paths"] if path in self.server.files))

    def download(self, path):
        self.server.requests["download"] += 1
        content = self.server.files[path]
        if path in self.server.stalling:
            self.server.stalling.remove(path)
            self.server.stalled.set()
            self.server.resume.wait(60)
        self.reply(content)

    def describe(self, paths):
        files = {path: self.server.files[path] for path in paths}
        entries = [
            {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
            for path, content in files.items()
        ]
        return json.dumps(entries).encode()

    def reply(self, body, status=200, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(cache, shard, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {f"set/{n}.safetensors": shard(n) for n in range(8)}
        server.exists, server.requests = True, Counter()
        server.stalling, server.stalled, server.resume = set(), threading.Event(), threading.Event()
        settings = {"endpoint": f"http://127.0.0.1:{server.server_port}", "token": False}
        monkeypatch.setitem(fsspec.config.conf, "hf", settings)
        monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(hub_settings, "HF_HUB_DOWNLOAD_TIMEOUT", 3600)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.resume.set()
        server.shutdown()


def test_a_folder_is_listed_once_over_epochs_and_threads(hub):
    items = list_shards(FOLDER).permute_sample(seed=0, epochs=3).sample_shard(open_shards=4).queue(4, 4)
    assert sorted(item["n"] for item in items) == sorted([*range(8)] * 3)
    items.state_dict()
    assert (hub.requests["listing"], hub.requests["download"]) == (1, 8)
    assert hub.requests["repository"] <= 2


def test_shards_that_open_together_share_a_listing(hub):
    with ThreadPoolExecutor(8) as pool:
        shards = pool.map(load_shard, [f"{FOLDER}/{n}.safetensors" for n in range(8)])
        assert [shard[0]["n"] for shard in shards] == [*range(8)]
    assert hub.requests["listing"] == 1


def test_a_packed_set_is_listed_once(hub):
    folder = Path(__file__).parents[1] / "released" / "version-1" / "packed"
    hub.files = {f"set/{file.name}": file.read_bytes() for file in folder.iterdir()}
    assert load_shards(FOLDER).keys == load_shards(folder).keys
    assert hub.requests["listing"] == 1


def test_changes_to_the_folder_are_noticed(hub, shard):
    assert len(load_shards(FOLDER)) == 8
    hub.files["set/0.safetensors"] = shard(10**9)
    assert load_shard(f"{FOLDER}/0.safetensors")[0]["n"] == 10**9
    hub.files["set/8.safetensors"] = shard(8)
    assert load_shard(f"{FOLDER}/8.safetensors").keys == ["k8"]
    del hub.files["set/1.safetensors"]
    with pytest.raises(FileNotFoundError, match=r"1\.safetensors"):
        load_shard(f"{FOLDER}/1.safetensors")
    assert list_shards(FOLDER).keys == [f"{n}.safetensors" for n in (0, *range(2, 9))]


def test_a_repository_that_appears_later_is_found(hub):
    hub.exists = False
    with pytest.raises(FileNotFoundError):
        load_shard(f"{FOLDER}/0.safetensors")
    hub.exists = True
    assert load_shard(f"{FOLDER}/0.safetensors").keys == ["k0"]


def test_a_stalled_download_does_not_hold_up_the_next_sampler(hub):
    hub.stalling.add("set/1.safetensors")
    first = list_shards(FOLDER).iterate().sample_shard().queue(2, 2)
    assert first.sample()["n"] == 0
    assert hub.stalled.wait(30)
    first.close()
    assert [item["n"] for item in list_shards(FOLDER).iterate().sample_shard()] == [*range(8)]
    assert hub.requests["download"] == 9
