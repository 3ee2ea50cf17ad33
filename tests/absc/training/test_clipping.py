import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
@pytest.mark.parametrize(("algorithm", "order"), [("norm", 2), ("value", torch.inf)])
def test_every_step_is_fused_and_clipped(train, precision, algorithm, order):
    sizes = []

    def measure(optimizer, *_):
        assert optimizer.defaults["fused"]
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        gradient = torch.cat([w.grad.flatten() for w in weights if w.grad is not None])
        sizes.append(float(gradient.norm(order)))

    with register_optimizer_step_post_hook(measure):
        train(
            "trees=position",
            "trainer.max_epochs=1",
            f"++trainer.precision={precision}",
            "trainer.gradient_clip_val=0.001",
            f"+trainer.gradient_clip_algorithm={algorithm}",
        )
    assert sizes
    assert sizes == pytest.approx([0.001] * len(sizes), rel=0.01)
