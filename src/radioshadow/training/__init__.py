"""From recordings to a model."""

from radioshadow.training.labelled import DEFAULT_SETTINGS, collect_survey, train
from radioshadow.training.unlabelled import self_survey
from radioshadow.training.upkeep import refit

__all__ = ["DEFAULT_SETTINGS", "collect_survey", "refit", "self_survey", "train"]
