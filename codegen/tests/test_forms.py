"""`out=`, variadic sizes and stateless forms."""

import inspect

import numpy as np
import pytest
from support import FIXTURES


def test_sizes_may_be_spread(forms):
    array = forms.Array([0] * 6)
    shapes = [array.view(2, 3), array.view((2, 3)), array.view(shape=[2, 3]), array.view(np.int8(2), 3)]
    assert [each.shape for each in shapes] == [[2, 3]] * 4
    assert [array.view(6).shape, array.view().shape, forms.zeros(1, 2, fill=1).values] == [[6], [], [1, 1]]
    assert forms.zeros((2,), 5).values == [5, 5]
    with pytest.raises(TypeError, match="not float"):
        array.view(2, 3.0)
    with pytest.raises(OverflowError):
        array.view(2**64, 1)


def test_stateless_forms(forms):
    array = forms.Array([1, 2])
    assert forms.view(array, 2, 1).shape == forms.view(source=array, shape=(2, 1)).shape == [2, 1]
    assert forms.sum(array) == 3
    assert not hasattr(array, "sum")
    assert forms.clear(array) is array
    assert forms.view.__doc__.endswith("The values of `source` in another shape.")
    assert array.view.__doc__.endswith("The same values in another shape.")


def test_one_output(forms):
    array, out = forms.Array([1, -2]), forms.zeros(2)
    assert array.negate().values == array.negate(out=None).values == forms.negate(array).values == [-1, 2]
    assert forms.negate(array, out=out) is out
    assert out.values == [-1, 2]
    assert str(inspect.signature(forms.negate)) == "(source, *, out=None)"
    with pytest.raises(ValueError, match="wrong shape"):
        array.negate(out=forms.zeros(3))
    with pytest.raises(TypeError, match="argument 'out' must be Array"):
        array.negate(out=[0, 0])


def test_several_outputs(forms):
    array, out = forms.Array([1, -2]), (forms.zeros(2), forms.zeros(2))
    assert forms.split_signs(array, out=out) is out
    for result in (out, forms.split_signs(array)):
        assert [each.values for each in result] == [[0, -2], [1, 0]]
    with pytest.raises(ValueError, match="'high'"):
        forms.split_signs(array, out=(out[0], forms.zeros(1)))
    with pytest.raises(TypeError):
        forms.split_signs(array, out=out[:1])


def test_torch_tensors(compiled, forms):
    torch = pytest.importorskip("torch")
    compiled(FIXTURES / "tensors")
    import tensors

    x, out = torch.arange(4.0), torch.empty(4)
    assert tensors.same(x) is x
    assert tensors.double(x, out=out) is out
    assert out.equal(2 * x)
    assert tensors.double(x).equal(2 * x)
    assert [half.tolist() for half in tensors.halves(x)] == [[0, 1], [2, 3]]
    assert tensors.halves(None) == []
    assert forms.zeros(torch.Size([2, 3])).shape == [2, 3]
    for wrong in (torch.empty(5), torch.empty(4, dtype=torch.float64)):
        with pytest.raises(ValueError, match="wrong shape or type"):
            tensors.double(x, out=wrong)
    with pytest.raises(TypeError, match=r"must be torch.Tensor, not numpy.ndarray"):
        tensors.same(x.numpy())
    with pytest.raises(RuntimeError, match="1-dimensional"):
        tensors.halves(torch.tensor(1.0))
