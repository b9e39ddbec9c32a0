"""NumPy and MATLAB files, with `rss[frame, (channel,) rx, tx]` and optionally `time`."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np

from radioshadow import limits
from radioshadow.arrays import Floats
from radioshadow.data.frames import Recording, without_self_links
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io.archives import check_unpacked_size
from radioshadow.io.cadence import Cadence
from radioshadow.io.framing import BATCH_CELLS, check_period
from radioshadow.io.source import MAT, NPY, ZIP, Source
from radioshadow.io.table import quoted, time_too_large

NAMES = {
    "rss": ("rss", "rssi"),
    "time": ("time", "times", "timestamp", "timestamps", "t"),
    "channels": ("channels", "channel"),
}


def recognises(line: str) -> bool:
    """These files are known by their first bytes instead."""
    return False


def read(source: Source, site: Site) -> Iterator[Recording]:
    arrays = _load(source)
    rss = _frames(arrays, len(site.nodes), source)
    times = _times(_named(arrays, "time"), len(rss), site, source)
    channels = _channels(_named(arrays, "channels"), rss.shape[1], source)
    order, size = np.argsort(times, kind="stable"), max(1, BATCH_CELLS // math.prod(rss.shape[1:]))
    for first in range(0, len(rss), size):
        frames = order[first : first + size]
        readings = without_self_links(rss[frames].clip(-1e9, 1e9, dtype=float).astype(np.float32))
        yield Recording(times[frames], readings, channels)


def _load(source: Source) -> Mapping[str, Any]:
    if not source.magic.startswith((NPY, ZIP, MAT)):
        raise source.error("this is no .npy, .npz or .mat file")
    try:
        if source.magic.startswith(MAT):
            return _load_matlab(source.file)
        if source.magic.startswith(NPY):
            return {"rss": np.load(source.file, allow_pickle=False)}
        archive = zipfile.ZipFile(source.file)
        check_unpacked_size(archive, limits.MAX_ARRAY_BYTES)
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise InputError("this zip file is neither .npz nor .xlsx; unpack it, or save as CSV")
        source.file.seek(0)
        with np.load(source.file, allow_pickle=False) as members:
            known = [name for name in members if any(name.lower() in it for it in NAMES.values())]
            has_rss = any(name.lower() in NAMES["rss"] for name in known)
            return {name: members[name] for name in (known if has_rss else members)}
    except InputError as error:
        raise source.error(str(error)) from None
    except Exception as error:  # the loaders let through whatever a damaged file leads to
        if "allow_pickle" in str(error):
            raise source.error("it holds Python objects; save plain arrays of numbers") from None
        raise source.error(f"the file is damaged or cut off ({quoted(str(error))})") from None


def _load_matlab(file: IO[bytes]) -> dict[str, Any]:
    from scipy.io import matlab

    if matlab.matfile_version(file)[0] == 2:
        raise InputError("MATLAB's v7.3 format is not read; save it with save(file, '-v7')")
    listed = [(name, shape) for name, shape, kind in matlab.whosmat(file) if kind != "cell"]
    if 8 * sum(math.prod(shape) for _, shape in listed) > limits.MAX_ARRAY_BYTES:
        raise InputError(f"its arrays are over the limit of {limits.MAX_ARRAY_BYTES >> 20:,} MiB")
    names = [name for name, _ in listed]
    found = matlab.loadmat(file, variable_names=names)
    return {name: found[name] for name in names}


def _named(arrays: Mapping[str, Any], what: str) -> Any:
    by_name = {name.lower(): array for name, array in arrays.items()}
    return next((by_name[name] for name in NAMES[what] if name in by_name), None)


def _frames(arrays: Mapping[str, Any], nodes: int, source: Source) -> Floats:
    """`[frame, channel, rx, tx]`, from the array named rss or else the only one that could be."""
    if (rss := _named(arrays, "rss")) is None:
        candidates = [array for array in arrays.values() if array.ndim >= 3]
        if len(candidates) != 1:
            held = ", ".join(map(quoted, list(arrays)[:8])) or "nothing"
            raise source.error(f"it needs an array named rss, and holds {held}")
        (rss,) = candidates
    if rss.dtype.kind not in "iuf":
        raise source.error("rss must be an array of real numbers")
    if rss.ndim == 3 and rss.shape[:2] == (nodes, nodes) != rss.shape[1:]:
        rss = np.moveaxis(rss, 2, 0)  # MATLAB's habit is to put the frame last
    if rss.ndim not in (3, 4) or rss.shape[-2:] != (nodes, nodes) or not rss.size:
        raise source.error(
            f"rss has the shape {rss.shape}; for the site's {nodes} nodes it must be "
            f"(frames, {nodes}, {nodes}) or (frames, channels, {nodes}, {nodes})"
        )
    frames: Floats = rss if rss.ndim == 4 else rss[:, None]
    if frames.shape[1] > limits.MAX_CHANNELS:
        raise source.error(
            f"rss has the shape {rss.shape}, and its second axis is over the limit of "
            f"{limits.MAX_CHANNELS} channels; the frame comes first"
        )
    return frames


def _times(given: Any, frames: int, site: Site, source: Source) -> Floats:
    if given is None:
        if not site.frame_period:
            source.warn(
                "period",
                "it has no times, so frames are taken to be 1 s apart, from 0; "
                "add an array named time, or set frame_period in the site",
            )
        return np.round(np.arange(frames) * (site.frame_period or 1.0), 6)
    if given.size != frames or given.dtype.kind not in "iufMm":
        raise source.error(f"time must hold a number for each of the {frames} frames")
    given = given.ravel()
    if not np.isfinite(given).all():
        raise source.error(f"the time of frame {np.isfinite(given).argmin()} is missing")
    if given.dtype.kind == "M":  # Local time, as for any date without a zone.
        given = np.array([it.timestamp() for it in given.astype("datetime64[us]").tolist()])
    elif given.dtype.kind == "m":
        given = given / np.timedelta64(1, "s")
    times: Floats = given.astype(float)
    if (largest := np.abs(times).max()) > limits.MAX_TIME:
        raise source.error(time_too_large("time", largest))
    if frames > 1:
        check_period(Cadence(float(np.median(np.diff(np.sort(times)))), shared=True), site, source)
    return times


def _channels(given: Any, count: int, source: Source) -> tuple[str, ...]:
    if given is None:
        return tuple(map(str, range(count)))
    names = tuple(str(name).strip().removesuffix(".0") for name in given.ravel()[: count + 1])
    if not len(set(names)) == len(names) == count or not all(map(str.isalnum, names)):
        raise source.error(f"channels must hold a number or short name for each of {count}")
    return names
