"""The localization methods, by name."""

DEFAULT_METHOD = "consensus"

# Named rather than imported, so that only the method in use pays for its libraries.
CLASSIFIERS = {
    "cnn": "radioshadow.localizers.cnn:DefendedCnn",
    "be-cnn": "radioshadow.localizers.cnn:PretrainedCnn",
    "resnet": "radioshadow.localizers.resnet:ResNet",
    "svm": "radioshadow.localizers.svm:Svm",
    "knn": "radioshadow.localizers.knn:Knn",
}
METHODS = ("consensus", *CLASSIFIERS, "rti")
