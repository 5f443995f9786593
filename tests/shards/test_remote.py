"""Shards at URLs, served on the loopback interface."""

import http.server
import json
import pickle
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile
from ranks import lines_of, torchrun
from streams import eventually, run_script

import torchdataxx as tdx
from torchdataxx.shards import _stores, list_shards, load_shard, load_shards

fsspec = pytest.importorskip("fsspec")
aiohttp = pytest.importorskip("aiohttp")
pytest.importorskip("s3fs")
pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def s3(tmp_path, monkeypatch):
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    options = {"key": "dummy", "secret": "dummy", "endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}"}
    monkeypatch.setitem(fsspec.config.conf, "s3", options)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE":
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    yield fsspec.filesystem("s3", skip_instance_cache=True)
    server.stop()


def test_s3(s3, shard):
    s3.mkdir("speech")
    s3.pipe({f"speech/set/{n}.safetensors": shard(n) for n in range(3)})
    items = list_shards("s3://speech/set/").iterate().sample_shard("path", "shard_id", None).queue(2, 2)
    assert [item["n"] for item in items] == [0, 1, 2]
    assert pickle.loads(pickle.dumps(load_shards("s3://speech/set"))).keys == ["k0", "k1", "k2"]

    s3.pipe("speech/set/0.safetensors", shard(7))
    assert load_shard("s3://speech/set/0.safetensors").keys == ["k7"]
    with pytest.raises(FileNotFoundError, match="s3://speech/absent"):
        load_shard("s3://speech/absent")
    with pytest.raises(IsADirectoryError):
        load_shard("s3://speech/set")


STREAM_ON_A_RANK = """
import json, pathlib, sys, fsspec, torch, torchdataxx as tdx, torchdataxx.trainers

fsspec.config.conf["s3"] = json.loads(sys.argv[1])
torch.distributed.init_process_group("gloo")

def sampler():
    parts = tdx.list_shards("s3://published/data").permute_sample(seed=0, epochs=1).distribute(even=False)
    return parts.sample_shard().map(tdx.functional.read_audio_transform()).queue(2)

epoch = [item["text"] for item in sampler()]
stopped, resumed = sampler(), sampler()
items = iter(stopped)
texts = [next(items)["text"] for _ in range(3 + 4 * torch.distributed.get_rank())]
state = json.dumps(tdx.trainers.AllRanks(stopped).state_dict())
tdx.trainers.AllRanks(resumed).load_state_dict(json.loads(state))
texts += [item["text"] for item in resumed]
pathlib.Path(__file__).with_name(f"rank-{torch.distributed.get_rank()}").write_text(json.dumps([epoch, texts]))
torch.distributed.destroy_process_group()
"""


def test_parquet_streams_from_s3_on_two_ranks_and_resumes(s3, tmp_path):
    s3.mkdir("published")
    soundfile.write(tmp_path / "a.wav", [0.0] * 80, 8000)
    for part in range(4):
        rows = {"audio": [(tmp_path / "a.wav").read_bytes()] * 5, "text": [f"{part}.{row}" for row in range(5)]}
        pq.write_table(pa.table(rows), tmp_path / "part")
        s3.put(str(tmp_path / "part"), f"published/data/train-{part}.parquet")

    (tmp_path / "train.py").write_text(STREAM_ON_A_RANK)
    lines_of(torchrun(tmp_path / "train.py", json.dumps(fsspec.config.conf["s3"])))
    epochs, resumed = zip(*(json.loads((tmp_path / f"rank-{rank}").read_text()) for rank in range(2)), strict=True)
    assert sorted(epochs[0] + epochs[1]) == [f"{part}.{row}" for part in range(4) for row in range(5)]
    assert resumed == epochs


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.respond(self.server.head_faults)

    def do_GET(self):
        self.server.downloads[self.path] += 1
        self.server.headers_seen = self.headers
        pace = self.server.paces.pop(0) if self.server.paces else None
        if pace == "silent":
            return self.wait_for_hang_up()
        body = self.respond(self.server.faults)
        if pace == "stall":
            self.wfile.write(body[:1000])
            self.wait_for_hang_up()
        elif pace == "slow":
            for start in range(0, len(body), 4000):
                self.wfile.write(body[start : start + 4000])
                time.sleep(0.1)
        else:
            self.wfile.write(body)

    def wait_for_hang_up(self):
        self.server.stalled.set()
        self.rfile.read()
        self.server.hung_up.set()

    def respond(self, faults):
        content, fault = self.server.files.get(self.path, b""), faults.pop(0) if faults else None
        self.send_response(503 if fault == "busy" else 200 if content else 404)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return {"cut": content[:1000], "flip": content[:-1] + b"x"}.get(fault, content)

    def log_message(self, *_):
        pass


@pytest.fixture
def web(shard):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {f"/{n}": shard(n) for n in range(6)}
        server.downloads, server.faults, server.head_faults = Counter(), [], []
        server.paces, server.stalled, server.hung_up = [], threading.Event(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/{{}}".format
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_passing_faults_are_retried(web):
    web.head_faults, web.faults = ["busy"], ["busy", "cut", "flip", "busy"]
    assert load_shard(web.url(0))["k0"]["blob"] == bytes(100_000)
    assert web.downloads["/0"] == 5


@pytest.mark.parametrize(("fault", "error", "message"), [("flip", ValueError, "checksum"), ("cut", OSError, "5 tries")])
def test_lasting_faults_raise_and_cache_nothing(web, cache, fault, error, message):
    web.faults = [fault] * 9
    with pytest.raises(error, match=message):
        load_shard(web.url(0))
    assert {file.suffix for file in cache.iterdir()} == {".lock"}


def test_a_missing_file_is_not_retried(web):
    with pytest.raises(FileNotFoundError):
        load_shard(web.url("absent"))
    assert web.downloads["/absent"] == 1


def test_the_cache_is_bounded_and_keeps_what_was_used_last(web, cache, monkeypatch):
    monkeypatch.setenv("TORCHDATAXX_CACHE_GB", "0.00025")
    shards = [load_shard(web.url(n)) for n in (0, 1, 0, 2, 0, 1)]
    assert web.downloads == {"/0": 1, "/1": 2, "/2": 1}
    assert sum(file.stat().st_size for file in cache.iterdir()) <= 250_000
    assert [shard[0]["n"] for shard in shards] == [0, 1, 0, 2, 0, 1]

    with ThreadPoolExecutor(6) as pool:
        assert [shard[0]["n"] for shard in pool.map(load_shard, map(web.url, [*range(6)] * 4))] == [*range(6)] * 4
    assert sum(file.stat().st_size for file in cache.iterdir()) <= 250_000

    monkeypatch.setenv("TORCHDATAXX_CACHE_GB", "0.00005")
    with pytest.raises(ValueError, match="raise TORCHDATAXX_CACHE_GB"):
        load_shard(web.url(3))


def test_a_killed_download_is_cleared(web, cache):
    cache.mkdir()
    (cache / f"abcd.{10**12}.download").touch()
    assert load_shard(web.url(0)).keys == ["k0"]
    assert not list(cache.glob("*.download"))


@pytest.mark.parametrize("ending", ["sampler.close()", "pass"])
def test_a_stalled_download_holds_up_neither_close_nor_exit(web, ending):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        urls = [web.url(0), f"http://127.0.0.1:{silent.getsockname()[1]}/1"]
        script = f"""
            shards = tdx.immediate_dataset({{str(n): {{"path": url, "id": n}} for n, url in enumerate({urls})}})
            sampler = shards.iterate().sample_shard("path", "id", None).queue(2, 2)
            print(sampler.sample()["key"])
            time.sleep(0.2)
            {ending}
        """
        assert run_script(script) == "k0"


@pytest.mark.parametrize("chain", ["", "simplecache::"])
def test_a_slow_download_is_not_restarted(web, monkeypatch, chain):
    monkeypatch.setattr(aiohttp.client, "DEFAULT_TIMEOUT", aiohttp.ClientTimeout(total=1))  # in place of 300 s
    monkeypatch.setattr(_stores, "_STALL_SECONDS", 1.5)
    web.paces = ["slow"] * 9  # 2.6 s each
    assert load_shard(chain + web.url(0)).keys == ["k0"]
    assert web.downloads["/0"] == 1


@pytest.mark.parametrize("pace", ["stall", "silent"])
def test_a_stalled_download_times_out_and_starts_again(web, monkeypatch, pace):
    monkeypatch.setattr(_stores, "_STALL_SECONDS", 1)
    web.paces = [pace]
    assert load_shard(web.url(0))["k0"]["blob"] == bytes(100_000)
    assert web.downloads["/0"] == 2


def test_the_users_own_http_settings_hold(web, monkeypatch):
    settings = {"headers": {"X-Team": "speech"}, "timeout": aiohttp.ClientTimeout(sock_read=0.2)}
    monkeypatch.setitem(fsspec.config.conf, "http", {"client_kwargs": settings})
    monkeypatch.setattr(_stores, "_STALL_SECONDS", 3600)
    web.paces = ["stall"]
    assert load_shard(web.url(0)).keys == ["k0"]
    assert web.headers_seen["X-Team"] == "speech"


@pytest.mark.parametrize("pace", ["stall", "silent"])
def test_close_ends_a_stalled_download_so_that_the_next_sampler_can_have_the_shard(web, cache, monkeypatch, pace):
    monkeypatch.setattr(_stores, "_STALL_SECONDS", 3600)
    shards = tdx.immediate_dataset({str(n): {"path": web.url(n), "shard_id": n} for n in range(2)})
    load_shard(web.url(0))
    web.paces = [pace]
    first = shards.iterate().sample_shard().queue(2, 2)
    assert first.sample()["key"] == "k0"
    assert web.stalled.wait(30)
    first.close()
    assert web.hung_up.wait(30)
    assert eventually(lambda: not list(cache.glob("*.download")))
    assert [item["key"] for item in shards.iterate().sample_shard()] == ["k0", "k1"]


def test_processes_download_each_shard_once(web):
    script = f"print(*(tdx.load_shard(url).keys[0] for url in {[web.url(n) for n in range(6)]}))"
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run_script, [script] * 2)) == ["k0 k1 k2 k3 k4 k5"] * 2
    assert set(web.downloads.values()) == {1}
