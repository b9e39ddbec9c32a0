"""The model file: a zip of a JSON header and plain NumPy arrays. Nothing in it is pickled."""

import logging
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from radioshadow.arrays import Arrays
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io import model_format_1
from radioshadow.io.archives import check_unpacked_size
from radioshadow.io.atomic import replacing
from radioshadow.localizers.classifier import check_answers
from radioshadow.localizers.registry import classifier_arrays, restore_classifier
from radioshadow.model.background import Background
from radioshadow.model.fingerprints import Fingerprints
from radioshadow.model.trained import Model

log = logging.getLogger(__name__)

VERSION = 2
LARGEST_UNPACKED = 2 * 2**30
LARGEST_HEADER = 16 * 2**20
MOST_PACKING = 100
"""We store models uncompressed, and zipping one anew shrinks it far less than this."""
HEADER = "header.json"


class Stamp(BaseModel):
    format: Literal["radioshadow-model"]
    version: int


class Header(Stamp):
    site: Site
    channels: tuple[str, ...] = Field(min_length=1)
    period: float = Field(gt=0, allow_inf_nan=False)
    method: str
    notes: tuple[str, ...]


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write a model; a crash leaves the file that was there before."""
    described = {
        name: getattr(model, name) for name in Header.model_fields.keys() - Stamp.model_fields
    }
    header = Header(format="radioshadow-model", version=VERSION, **described)
    groups: dict[str, Arrays] = {
        "background": vars(model.background),
        "fingerprints": vars(model.fingerprints),
        "classes": {"spots": model.spots}
        | ({} if model.classifier_layout is None else {"layout": model.classifier_layout}),
        "classifier": classifier_arrays(model.method, model.classifier),
    }
    with replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), header.model_dump_json(indent=1))
        for group, arrays in groups.items():
            for name, array in arrays.items():
                with archive.open(f"{group}/{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)


def load_model(path: str | PathLike[str]) -> Model:
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            LookupError,
            MemoryError,
            OSError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{path}: damaged, or not a radioshadow model ({cause})") from None


def _read(archive: zipfile.ZipFile) -> Model:
    packed = sum(member.compress_size for member in archive.infolist())
    check_unpacked_size(archive, min(LARGEST_UNPACKED, max(LARGEST_HEADER, MOST_PACKING * packed)))
    with archive.open(HEADER) as member:
        text = member.read(LARGEST_HEADER + 1)
    if len(text) > LARGEST_HEADER:
        raise InputError(f"its header is over the limit of {LARGEST_HEADER >> 20} MiB")
    if not 1 <= (version := Stamp.model_validate_json(text).version) <= VERSION:
        raise InputError(
            f"its format is version {version} and this radioshadow reads up to {VERSION}"
        )
    header = Header.model_validate_json(text)

    def group(name: str) -> Arrays:
        return {
            member.removeprefix(f"{name}/").removesuffix(".npy"): np.lib.format.read_array(
                archive.open(member), allow_pickle=False
            )
            for member in archive.namelist()
            if member.startswith(f"{name}/")
        }

    background, prints, classes = (
        Background(**group("background")),
        group("fingerprints"),
        group("classes"),
    )
    model = Model(
        header.site,
        header.channels,
        header.period,
        header.method,
        background,
        model_format_1.fingerprints_of(prints, background)
        if version == 1
        else Fingerprints(**prints),
        classes["spots"],
        restore_classifier(header.method, group("classifier")),
        header.notes,
        classes.get("layout"),
    )
    _check_arrays(model)
    if version == 1 and (mended := model_format_1.realigned(model)) is not model:
        log.warning(mended.notes[-1])
        return mended
    return model


def _check_arrays(model: Model) -> None:
    """The compiled kernels trust these shapes."""
    frame = (len(model.channels), len(model.site.nodes), len(model.site.nodes))
    prints, spots = model.fingerprints, len(model.fingerprints.spots)
    finite = [
        (model.background.spread, frame),
        (prints.spots, (spots, 2)),
        (prints.frames, (spots,)),
        (prints.baselines, (min(max(len(prints.baselines), 1), 2), *frame)),
        (model.spots, (len(model.spots), 2)),
    ]
    with_gaps = [
        (model.background.mean, frame),
        (prints.mean, (spots, *frame)),
        (prints.variance, (spots, *frame)),
    ]
    layout = model.classifier_layout
    if (
        any(array.shape != shape or array.dtype.kind != "f" for array, shape in finite + with_gaps)
        or not all(np.isfinite(array).all() for array, _ in finite)
        or (prints.frames <= 0).any()
        or (
            layout is not None
            and not np.array_equal(np.sort(layout, axis=None), np.arange(np.prod(frame)))
        )
    ):
        raise ValueError("its arrays do not fit its site")
    if model.classifier is not None:
        check_answers(model.classifier, frame, len(model.spots) + 1)
