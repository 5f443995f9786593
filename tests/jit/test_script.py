"""torchdataxx.jit, with torch's own TorchScript as the oracle."""

import gc
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import torch
from streams import plain, run_script

import torchdataxx as tdx
from torchdataxx import jit

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.*:DeprecationWarning")

SOURCE = """
def scale(x: Tensor, by: float = 2.0):
    return x * by

def twice(x):
    return scale(scale(x))

def shuffle(a: Tuple[int, Tuple[Tensor, float]], flag: bool, maybe: Optional[float]):
    return (a[1], (not flag, maybe)), a[0] + 1

def widen(x):
    return torch.relu(x).to(torch.float64), torch.zeros(1, dtype=torch.long)

def same(x):
    return x

def sizes(x):
    return x.size()

def refuse(n: int):
    if n < 0:
        raise Exception("negative")
"""


@pytest.fixture(scope="module")
def module():
    return jit.compile(SOURCE)


def message_of(action, *arguments):
    with pytest.raises(RuntimeError) as caught:
        action(*arguments)
    message = str(caught.value)
    assert "frame #" not in message and "Exception raised from" not in message
    return message


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("scale", (torch.arange(3.0),)),
        ("scale", (torch.arange(6).view(2, 3).t(), 3)),
        ("scale", (torch.ones(0, dtype=torch.bfloat16), np.float32(0.5))),
        ("twice", (torch.tensor(1 + 2j),)),
        ("shuffle", ((2**62, (torch.ones(2), 1)), True, None)),
        ("shuffle", ((-1, (torch.ones(2), 1.5)), False, 2)),
        ("widen", (torch.tensor([-1.0, 1.0]),)),
        ("refuse", (1,)),
    ],
)
def test_results_equal_torchs(module, name, inputs):
    expected = getattr(torch.jit.CompilationUnit(SOURCE), name)(*inputs)
    assert repr(module.get_method(name)(*inputs)) == repr(expected)


def test_methods_describe_themselves(module):
    assert module.method_names() == ["scale", "twice", "shuffle", "widen", "same", "sizes", "refuse"]
    method = module.get_method("shuffle")
    assert method.arguments == [
        ("a", "Tuple[int, Tuple[Tensor, float]]"),
        ("flag", "bool"),
        ("maybe", "Optional[float]"),
    ]
    assert module.get_method("sizes").returns == [("", "List[int]")]
    assert "name='shuffle'" in repr(method)


def test_tensors_are_not_copied_and_gradients_flow(module):
    x = torch.ones(2, requires_grad=True)
    assert module.get_method("same")(x) is x
    module.get_method("twice")(x).sum().backward()
    assert x.grad.tolist() == [4, 4]
    with torch.no_grad():
        assert not module.get_method("twice")(x).requires_grad


def test_a_method_keeps_its_module_alive(model_path):
    method = jit.load(model_path).get_method("width")
    gc.collect()
    assert method() == 3


def test_a_model_agrees_with_torch_also_inside_a_queued_map(model_path):
    def outputs(forward, item):
        with torch.no_grad():
            hidden, (best, count) = forward(item["frames"], (0.5, 2))
        return {"hidden": hidden, "best": best, "count": count}

    random = torch.Generator().manual_seed(0)
    items = {f"{n:02}": {"frames": torch.randn(1 + n % 7, 4, generator=random)} for n in range(40)}
    oracle, ours = torch.jit.load(model_path), jit.load(model_path).get_method("forward")
    expected = [plain(outputs(oracle, item)) for item in items.values()]
    assert [plain(outputs(ours, item)) for item in items.values()] == expected

    sampler = tdx.immediate_dataset(items).iterate().map(lambda item: outputs(ours, item)).queue(4, 8)
    found = [plain({name: item[name] for name in expected[0]}) for item in sampler]
    assert found == expected


def test_a_call_releases_the_gil():
    source = """
        def spin(state):
            state[0] = 1
            for _ in range(2000000):
                if bool(state[1]):
                    return True
            return False
    """
    state, results = np.zeros(2), []
    method = jit.compile(source).get_method("spin")
    thread = threading.Thread(target=lambda: results.append(method(torch.from_numpy(state))))
    thread.start()
    while thread.is_alive():
        state[1] = state[0]
    assert results == [True]


class Pair(NamedTuple):
    count: int
    gain: float


class TakesPair(torch.nn.Module):
    def forward(self, pair: Pair):
        return Pair(pair.count + 1, pair.gain * 2)


def test_a_tuple_serves_as_a_named_tuple(tmp_path):
    torch.jit.script(TakesPair()).save(str(tmp_path / "pair.pt"))
    forward = jit.load(tmp_path / "pair.pt").get_method("forward")
    assert forward(Pair(1, 2.5)) == forward((1, 2.5)) == (2, 5.0)
    assert "Expected a value of type" in message_of(forward, (1.5, 2))


@pytest.mark.parametrize("source", [SOURCE, "\ufeff" + SOURCE.replace("\n", "\r\n"), SOURCE.replace("\n", "\n    ")])
def test_a_saved_source_opens_in_torch_and_here(source, tmp_path):
    jit.compile(source).save(tmp_path / "é 1.pt")
    x = torch.arange(3.0)
    assert torch.equal(torch.jit.load(tmp_path / "é 1.pt").twice(x), 4 * x)
    assert torch.equal(jit.load(tmp_path / "é 1.pt").get_method("scale")(x), 2 * x)
    assert [path.name for path in tmp_path.iterdir()] == ["é 1.pt"]


def test_a_loaded_model_saves_with_its_weights(model_path, tmp_path):
    jit.load(model_path).save(str(tmp_path / "again.pt"))
    assert torch.equal(torch.jit.load(tmp_path / "again.pt").project.weight, torch.jit.load(model_path).project.weight)


def test_a_full_disk_leaves_the_old_file(tmp_path):
    (tmp_path / "old.pt").write_text("old")
    script = """
        import resource
        from torchdataxx import jit
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        try:
            jit.compile("def f(x): return x").save("old.pt")
        except OSError as error:
            print(error)
    """
    assert run_script(script, cwd=tmp_path) == "old.pt: File too large"
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.pt": "old"}


def test_bad_paths_name_the_cause(module, model_path, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        jit.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        module.save(tmp_path / "absent" / "model.pt")
    for action in (jit.load, module.save):
        with pytest.raises(OSError, match="Is a directory"):
            action(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    for action in (jit.load, module.save):
        with pytest.raises(ValueError, match="not a regular file"):
            action(tmp_path / "pipe")
    for content in (b"", b"text", model_path.read_bytes()[:-100]):
        (tmp_path / "bad.pt").write_bytes(content)
        assert "PytorchStreamReader failed" in message_of(jit.load, tmp_path / "bad.pt")


@pytest.mark.parametrize("source", ["def f(x:\n  return x", "def f(x):\n  return y", "def f(x) -> str:\n  return x"])
def test_a_faulty_source_gives_torchs_message(source):
    assert message_of(jit.compile, source) == message_of(torch.jit.CompilationUnit, source + "\n")


def test_a_missing_method_gives_torchs_message(module):
    assert message_of(module.get_method, "absent") == "Method 'absent' is not defined."


@pytest.mark.parametrize(
    ("name", "inputs", "expected"),
    [
        ("scale", (), "scale() is missing value for argument 'x'"),
        ("scale", (torch.ones(1), 1, 1), "Expected at most"),
        ("scale", (1.5,), "Expected a value of type 'Tensor' for argument 'x' but instead found type 'float'"),
        ("shuffle", ((1, 2, 3), True, None), "Expected a value of type 'Tuple[int, Tuple[Tensor, float]]'"),
        ("refuse", (1.5,), "Expected a value of type 'int'"),
        ("refuse", (-1,), "negative"),
        ("sizes", (torch.ones(1),), "not List[int]"),
    ],
)
def test_a_failing_call_names_the_cause(module, name, inputs, expected):
    assert expected in message_of(module.get_method(name), *inputs)


def test_an_operator_that_fails_gives_torchs_message(model_path):
    forward = jit.load(model_path).get_method("forward")
    assert "shapes cannot be multiplied (2x5 and 4x3)" in message_of(forward, torch.ones(2, 5), (1.0, 1))


@pytest.mark.parametrize("value", ["text", 1j, {"a": 1}, np.ones(2), (1, (object(),))], ids=lambda v: type(v).__name__)
def test_an_unsupported_value_is_a_type_error(module, value):
    with pytest.raises(TypeError):
        module.get_method("same")(value)


def test_endless_nesting_is_refused(module):
    value = ()
    for _ in range(100_000):
        value = (value,)
    with pytest.raises(RecursionError):
        module.get_method("same")(value)


def test_the_stub_matches_the_extension(tmp_path):
    # Nothing here depends on what torch's own types say, and reading them takes mypy most of a minute.
    config = tmp_path / "mypy.ini"
    config.write_text("[mypy]\n[mypy-torch.*,numpy.*]\nfollow_imports = skip\nfollow_imports_for_stubs = True\n")
    command = [sys.executable, "-m", "mypy.stubtest", "torchdataxx.jit._native", "--mypy-config-file", config]
    stubs = Path(__file__).parents[2] / "generated" / "jit" / "stubs"
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=tmp_path, env=os.environ | {"MYPYPATH": str(stubs)}
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_nesting_has_a_limit_that_ignores_strings_and_comments():
    def source(depth):
        return f"def f(n: int):\n  s = '{'(' * 300}'  # {'[' * 300}\n  return {'(' * depth}n{')' * depth}"

    assert jit.compile(source(199)).get_method("f")(3) == 3
    for depth in 200, 100_000:
        with pytest.raises(RuntimeError, match="more than 200 deep"):
            jit.compile(source(depth))
