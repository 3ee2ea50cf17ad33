import pytest
import torch
from torch.nn import functional

from trees.encoder import int8


def error(found, expected):
    return float((found - expected).norm() / (expected - expected.mean(dim=0)).norm())


@pytest.fixture
def draw():
    generator = torch.Generator().manual_seed(0)
    return lambda *shape: torch.randn(*shape, generator=generator)


def test_huge_constant_and_dead_channels_do_no_harm(draw):
    weight, bias, states = draw(24, 64), draw(24), draw(600, 64)
    states[:, 3] += 500
    states[:, 4], weight[:, 5], weight[6] = 0, 0, 0
    linear = int8.linear(weight, bias, states[:500])
    assert error(linear(states[500:]), functional.linear(states[500:], weight, bias)) < 0.05


def test_the_largest_bytes_do_not_saturate():
    sample = torch.tensor([[-1.0], [1.0]]).repeat(1, 64)
    linear = int8.linear(torch.ones(16, 64), torch.zeros(16), sample)
    torch.testing.assert_close(linear(sample), 64 * sample[:, :16], rtol=0.01, atol=0)
    torch.testing.assert_close(linear(9 * sample), linear(sample))  # Clipped, and not wrapped.


@pytest.mark.parametrize("name", ["gelu", "relu"])
def test_an_outlier_neuron_spares_the_others_and_rows_are_independent(draw, name):
    up, down = (draw(96, 32) / 6, draw(96) / 6), (draw(32, 96), draw(32))
    up[0][7] *= 100
    down[0][:, 7] /= 100
    states = draw(600, 32)
    neurons = getattr(functional, name)(functional.linear(states, *up))
    forward = int8.feed_forward(up, name, down, states[:500], neurons[:500])
    found = forward(states[500:])
    assert error(found, functional.linear(neurons[500:], *down)) < 0.05
    assert torch.equal(forward(states[500:503]), found[:3])
