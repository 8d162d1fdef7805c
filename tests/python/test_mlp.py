"""Making, saving and refusing networks."""

import pickle

import numpy as np
import pytest
import safetensors.numpy

from cloudhop import Mlp
from helpers import assert_same, random_mlp

INPUTS = np.random.default_rng(0).uniform(-1, 1, (50, 48)).astype(np.float32)


@pytest.mark.parametrize(
    ("activation", "function"), [("tanh", np.tanh), ("relu", lambda x: x.clip(0))]
)
def test_logits_equal_numpys_in_any_layout(activation, function):
    (w1, b1), (w2, b2) = layers = random_mlp(0).layers
    network = Mlp([(np.asfortranarray(w), b) for w, b in layers], activation)
    expected = function(INPUTS @ w1.T + b1) @ w2.T + b2
    assert network.logits(np.asfortranarray(INPUTS)) == pytest.approx(expected, abs=1e-4)
    assert network(INPUTS[3]) == expected[3].argmax()


def test_flat_pickle_and_file_all_give_it_back(tmp_path):
    network = random_mlp(1, (48, 70, 5, 3), "relu")
    network.save(path := tmp_path / "net.safetensors")
    assert_same(network.flat[:96], network.layers[0][0][:2].ravel())
    for twin in (
        Mlp.from_flat(network.flat, network.sizes, "relu"),
        pickle.loads(pickle.dumps(network)),
        Mlp.load(path),
    ):
        assert_same((twin.layers, twin.activation), (network.layers, "relu"))
    assert_same(safetensors.numpy.load_file(path)["layers.1.weight"], network.layers[1][0])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Mlp([]), "layers"),
        (lambda: Mlp([(np.ones((3, 48)), np.ones(48))]), r"\(3, 48\) and \(48,\)"),
        (
            lambda: Mlp([(np.ones((8, 48)), np.ones(8)), (np.ones((3, 9)), np.ones(3))]),
            "layer 1 takes 9",
        ),
        (lambda: Mlp([(np.full((3, 48), np.nan), np.ones(3))]), "NaN"),
        (lambda: Mlp([(np.full((3, 3), 1e20), np.ones(3))] * 2, "relu"), "overflow"),
        (lambda: Mlp([(np.ones((0, 48)), np.ones(0))]), "0 weights"),
        (lambda: Mlp([(np.ones((3, 48)), np.ones(3))], "gelu"), "gelu"),
        (lambda: Mlp.from_flat(np.ones(10), [48, 3]), "147 parameters, not 10"),
        (lambda: random_mlp(0).logits(np.ones(47)), "48 inputs"),
        (lambda: random_mlp(0).logits(np.full(48, np.nan)), "NaN"),
    ],
)
def test_bad_networks(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_bad_files(tmp_path):
    random_mlp(0).save(path := tmp_path / "net.safetensors")
    whole, tensors = path.read_bytes(), safetensors.numpy.load_file(path)
    ours = {"cloudhop.Mlp": "1 tanh"}
    for contents, cause in [
        (whole[:-1], "not a whole"),
        (b"", "not a whole"),
        (safetensors.numpy.save(tensors), "not written by Mlp.save"),
        (safetensors.numpy.save(tensors, {"cloudhop.Mlp": "2 tanh"}), "version 2"),
        (
            safetensors.numpy.save(tensors | {"extra": np.ones(1, np.float32)}, ours),
            "layers.2.weight is missing",
        ),
        (
            safetensors.numpy.save(
                {name: t.astype(np.float64) for name, t in tensors.items()}, ours
            ),
            "F64",
        ),
    ]:
        path.write_bytes(contents)
        with pytest.raises(ValueError, match=f"net.safetensors.*{cause}"):
            Mlp.load(path)
