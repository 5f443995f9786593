import warnings

import pytest
import torch


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.project = torch.nn.Linear(4, 3)

    def forward(self, frames: torch.Tensor, shift: tuple[float, int]):
        hidden = torch.tanh(self.project(frames)) * shift[0] + shift[1]
        return hidden.t(), (hidden.argmax(), frames.size(0))

    @torch.jit.export
    def width(self) -> int:
        return self.project.weight.size(0)


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    """A model with weights, scripted and saved by torch."""
    path = tmp_path_factory.mktemp("model") / "modèle 1.pt"
    with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.manual_seed(0)
        torch.jit.script(Model().eval()).save(str(path))
    return path
