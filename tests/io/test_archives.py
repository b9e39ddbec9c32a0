"""Zip files that unpack to far more than they seem to hold."""

import tracemalloc
import zipfile

import pytest

from radioshadow import InputError, load_model


@pytest.mark.parametrize(
    ("name", "method", "declared", "cause"),
    [
        ("header.json", zipfile.ZIP_DEFLATED, None, "unpacks to 80 MiB"),
        ("header.json", zipfile.ZIP_DEFLATED, 100, "damaged"),
        ("header.json", zipfile.ZIP_STORED, None, "header is over the limit"),
        ("header.json", zipfile.ZIP_BZIP2, 100, "other than deflate"),
        ("background/mean.npy", zipfile.ZIP_DEFLATED, None, "unpacks to 80 MiB"),
    ],
)
def test_a_swollen_model_is_refused_in_little_memory(name, method, declared, cause, tmp_path):
    with zipfile.ZipFile(tmp_path / "big.model", "w", method) as archive:
        archive.writestr(name, b" " * (80 << 20))
        archive.getinfo(name).file_size = declared or 80 << 20
    tracemalloc.start()
    with pytest.raises(InputError, match=cause):
        load_model(tmp_path / "big.model")
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most < 50 << 20
