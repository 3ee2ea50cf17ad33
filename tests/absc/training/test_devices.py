import pytest
import pytorch_lightning as pl
import torch
from pytorch_lightning.accelerators import MPSAccelerator

from absc.training import classifier
from absc.training.classifier import moving_average
from absc.training.trainer import TrainerConfig, build_trainer
from trees.encoder.checkpoint import pick_device


def test_a_mac_trains_on_the_device_that_everything_else_uses(monkeypatch):
    monkeypatch.setattr(MPSAccelerator, "is_available", staticmethod(lambda: True))
    trainer = build_trainer(TrainerConfig(max_epochs=1))
    assert trainer.strategy.root_device.type == pick_device("auto").type != "mps"


def test_the_average_is_kept_on_the_given_device_although_the_model_starts_on_the_cpu():
    module = pl.LightningModule()
    module.layer = torch.nn.Linear(2, 2)
    callback = moving_average(0.9, torch.device("meta"))
    callback.setup(None, module, "fit")
    assert {weight.device.type for weight in callback._average_model.parameters()} == {"meta"}


def test_training_gives_the_average_its_device(train, monkeypatch):
    def stop(decay, device):
        raise LookupError(device)

    monkeypatch.setattr(classifier, "moving_average", stop)
    with pytest.raises(LookupError, match="cpu"):
        train("trees=position")
