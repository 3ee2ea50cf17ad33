"""Fitting a classifier, and scoring it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from absc.fitting.callbacks import Best, SaveProgress, Selection, moving_average
from absc.fitting.lightning import Classifier, SentimentData, Split
from absc.fitting.metrics import Counts, extraction_counts, ratios
from absc.fitting.settings import FitSettings, TrainerSettings
from absc.fitting.trainer import build_trainer, run_trainer
from absc.metrics import classification_scores
from absc.models.model import Extractor, Model


@dataclass(frozen=True)
class Learner:
    model: Model
    network: nn.Module
    labels: list[str]

    def judge(self, split: Split, predicted: Tensor) -> tuple[dict[str, float], Counts]:
        """The scores, given the class `predicted` for each example, and any counts behind them."""
        counts = {}
        if isinstance(self.model, Extractor):
            found = self.model.extract(self.network, split.encoded)
            counts = extraction_counts(split.documents, found, self.labels)
        scores = classification_scores(predicted.cpu().numpy(), split.gold.numpy())
        return scores | ratios(counts), counts

    def fit(
        self,
        train: Split,
        selection: Split,
        *,
        selection_name: str,
        seed: int,
        settings: FitSettings,
        trainer_settings: TrainerSettings,
        loggers: list[Any],
        checkpoint: Path,
    ) -> Best:
        """Train, and leave the weights that score best on `selection` in the network."""

        def judge(predicted: Tensor) -> dict[str, float]:
            return self.judge(selection, predicted)[0]

        chosen_by = self.model.chosen_by
        chooser = Selection(
            selection_name, len(selection.gold), judge, chosen_by, settings.patience
        )
        # The chooser comes first, to copy the averaged weights before they are swapped out.
        device = build_trainer(trainer_settings).strategy.root_device
        decay = settings.average_decay
        averaging = [moving_average(decay, device)] if decay else []
        parts: dict[str, Any] = {"callbacks": [chooser, *averaging, SaveProgress(checkpoint)]}
        if settings.score_every:
            parts |= {"val_check_interval": settings.score_every, "check_val_every_n_epoch": None}
        trainer = build_trainer(trainer_settings, logger=loggers or False, **parts)
        module = Classifier(self.model, self.network, settings, seed)
        data = SentimentData(train, selection, settings.batch_size, seed)

        run_trainer(trainer, module, data, checkpoint)
        if not chooser.best.weights:  # Fewer steps than one scoring interval.
            trainer.validate(module, datamodule=data, verbose=False)
        self.network.load_state_dict(chooser.best.weights)
        self.network.to(device)
        return chooser.best
