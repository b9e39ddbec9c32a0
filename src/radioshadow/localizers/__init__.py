"""The localization methods, by name."""

DEFAULT_METHOD = "consensus"

# Named rather than imported, so that only the method in use pays for its libraries.
METHODS = {
    "consensus": "consensus:Consensus",
    "cnn": "cnn:DefendedCnn",
    "be-cnn": "cnn:PretrainedCnn",
    "resnet": "resnet:ResNet",
    "svm": "svm:Svm",
    "knn": "knn:Knn",
    "rti": "rti:Tomography",
}
