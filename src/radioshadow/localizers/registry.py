"""Finding a method: ours by name, an installed package's by entry point, or a Python object.

A model file holds only a method's name, and a name only ever selects from these tables.
"""

from importlib.metadata import EntryPoint, entry_points
from typing import Any, Protocol, cast

import numpy as np

from radioshadow.arrays import Arrays
from radioshadow.errors import InputError
from radioshadow.localizers import CLASSIFIERS, METHODS
from radioshadow.localizers.classifier import Classifier, Learner

ENTRY_POINT_GROUP = "radioshadow.localizers"


class Estimator(Protocol):
    """A scikit-learn classifier."""

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...


Method = str | Learner | Estimator


def method_names() -> tuple[str, ...]:
    """Ours, then those that installed packages have registered."""
    return (*METHODS, *sorted(_registered().keys() - set(METHODS)))


def name_of(method: Method) -> str:
    """The name that a model of this method carries. An unknown name is refused."""
    if isinstance(method, str):
        if method not in METHODS and method not in _registered():
            choices = ", ".join(method_names())
            raise InputError(f"there is no method {method!r}: choose from {choices}")
        return method
    name: str = getattr(method, "__name__", type(method).__name__)
    path = f"{getattr(method, '__module__', '')}:{name}"
    return next((entry.name for entry in _registered().values() if entry.value == path), name)


def learner_of(method: Method) -> Learner | None:
    """What fits the method's classifier; None for the methods that need no classifier."""
    if isinstance(method, str):
        entry = _registered().get(name_of(method))
        return None if entry is None else learner_of(_load(entry))
    if hasattr(method, "get_params"):
        from radioshadow.localizers.scikit_learn import EstimatorLearner

        return EstimatorLearner(method)
    if not hasattr(method, "fit"):
        raise InputError(
            f"{name_of(method)} is no method: it needs fit(survey, settings, progress), "
            "or to be a scikit-learn classifier"
        )
    return method


def check_storable(name: str) -> None:
    """Refuse a method whose models could not be read back from a file."""
    if name in METHODS:
        return
    if name not in _registered():
        raise InputError(
            f"the method {name!r} is not installed, and a model file holds no code: install a "
            f"package that registers it under the entry point {ENTRY_POINT_GROUP}"
        )
    if not hasattr(learner_of(name), "from_arrays"):
        raise InputError(
            f"the method {name!r} can be compared, but not kept in a model file: nothing is "
            "pickled, and it has no to_arrays and from_arrays"
        )


def classifier_arrays(name: str, classifier: Any) -> Arrays:
    """What a model file keeps of a method's classifier."""
    check_storable(name)
    arrays = {} if classifier is None else classifier.to_arrays()
    for key, array in arrays.items():
        if np.asarray(array).dtype.hasobject:
            raise InputError(f"{name}'s {key!r} is not a plain array, and nothing is pickled")
    return arrays


def restore_classifier(name: str, arrays: Arrays) -> Classifier | None:
    """A model file's classifier, from the installed method of that name."""
    check_storable(name)
    learner: Any = learner_of(name)
    return None if learner is None else cast(Classifier, learner.from_arrays(arrays))


def _registered() -> dict[str, EntryPoint]:
    """Every classifier by name. No package can take one of our names."""
    theirs = {e.name: e for e in entry_points(group=ENTRY_POINT_GROUP) if e.name not in METHODS}
    ours = {name: EntryPoint(name, path, ENTRY_POINT_GROUP) for name, path in CLASSIFIERS.items()}
    return ours | theirs


def _load(entry: EntryPoint) -> Learner | Estimator:
    try:
        return cast(Learner | Estimator, entry.load())
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"the method {entry.name!r} is registered as {entry.value}, which fails: {error}"
        ) from error
