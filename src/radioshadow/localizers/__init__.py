"""The localization methods, by name."""

DEFAULT_METHOD = "consensus"

# Named rather than imported, so that only the method in use pays for its libraries.
CLASSIFIERS = {
    "cnn": "radioshadow.localizers.cnn:DefendedCnn",
    "be-cnn": "radioshadow.localizers.cnn:PretrainedCnn",
    "resnet": "radioshadow.localizers.resnet:ResNet",
    "templates": "radioshadow.localizers.templates:Templates",
    "ann": "radioshadow.localizers.ann:Ann",
    "svm": "radioshadow.localizers.svm:Svm",
    "knn": "radioshadow.localizers.knn:Knn",
    "mle": "radioshadow.localizers.mle:Mle",
    "sparse-coding": "radioshadow.localizers.sparse_coding:SparseCoding",
}
NETWORKS = ("cnn", "be-cnn", "resnet", "templates", "ann")
"""Those that are trained by gradient descent, and so can be attacked by it."""
METHODS = ("consensus", *CLASSIFIERS, "rti")
