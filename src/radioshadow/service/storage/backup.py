"""The whole data folder as one zip file, and back."""

import logging
import os
import shutil
import sqlite3
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.service.alerts.events import Event
from radioshadow.service.alerts.panel import is_armed
from radioshadow.service.storage.data_dir import DATABASE, LOCK, lock
from radioshadow.service.storage.store import Store
from radioshadow.service.uptime import last_sign_of_life, note_stop

log = logging.getLogger(__name__)

SQLITE_MAGIC = b"SQLite format 3\0"
SIDECARS = ("-wal", "-shm", "-journal")
PACKED = (".gz", ".xz", ".zip", ".npz", ".webp")
DISPLACED = "before-restore-"
PASSES = 3
"""A running service may move data to a new file while we copy, so we look for more."""


class Restored(NamedTuple):
    armed: bool
    displaced: Path | None
    """Where the folder's earlier contents are now."""


def back_up(folder: Path, output: Path) -> int:
    """Safe while a service uses the folder. Returns the number of files."""
    if not (folder / DATABASE).is_file():
        raise InputError(f"{folder} is not a data folder: it has no {DATABASE}")
    if output.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{output} is inside the data folder; write the backup somewhere else")
    seen: set[Path] = set()
    with replacing(output) as file, zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        os.fchmod(file.fileno(), 0o600)
        for _ in range(PASSES):
            for path in [it for it in _files(folder) if it not in seen]:
                seen.add(path)
                with suppress(FileNotFoundError):  # The rolling recording has moved on.
                    _add(archive, path, path.relative_to(folder).as_posix())
        return len(archive.filelist)


def restore(backup: Path, folder: Path) -> Restored:
    """Nothing in the folder changes until the whole backup has been read, and nothing is lost."""
    if folder.is_dir() and _contents(folder) and not _is_data_folder(folder):
        raise InputError(f"{folder} holds other files, and is not a data folder")
    with (
        backup.open("rb") as file,
        os.fdopen(lock(folder, advice="; stop it first")),
        TemporaryDirectory(".partial", ".restore-", folder) as staging,
    ):
        unpacked = Path(staging)
        try:
            with zipfile.ZipFile(file) as archive:
                _unpack(archive, unpacked)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise InputError(f"{backup}: cannot be restored: {error}") from None
        armed = _prepare(unpacked / DATABASE)
        _make_private(unpacked, like=folder)
        displaced = None
        if old := _contents(folder):
            displaced = folder / f"{DISPLACED}{time.strftime('%Y%m%d-%H%M%S')}-{unpacked.stem[-4:]}"
            displaced.mkdir(mode=0o700)
            for path in old:
                path.rename(displaced / path.name)
        for path in _contents(unpacked):
            path.rename(folder / path.name)
    os.sync()
    return Restored(armed, displaced)


def _is_data_folder(folder: Path) -> bool:
    return any((folder / name).exists() for name in (DATABASE, LOCK, "current.model"))


def _contents(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if path.name not in (LOCK, "lost+found")
        and not (path.name.startswith(DISPLACED) or path.suffix == ".partial")
    ]


def _files(folder: Path) -> Iterator[Path]:
    """The small files at the top come first, so that they are of one moment."""
    with suppress(FileNotFoundError):
        contents = _contents(folder)
        for path in contents:
            database = path.with_name(path.name.rpartition("-")[0] or path.name)
            if path.is_file() and not (path.name.endswith(SIDECARS) and _is_database(database)):
                yield path
        for path in contents:
            if path.is_dir():
                yield from _files(path)


def _is_database(path: Path) -> bool:
    """One that was set aside as damaged is copied as it is: opening it could change it."""
    with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC and ".damaged-" not in path.name
    return False


def _add(archive: zipfile.ZipFile, path: Path, name: str) -> None:
    method = zipfile.ZIP_STORED if path.suffix in PACKED else zipfile.ZIP_DEFLATED
    if _is_database(path):
        try:
            return archive.writestr(name, _snapshot(path), method, compresslevel=1)
        except sqlite3.Error as error:
            if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise InputError(f"{path}: {error}") from error
            log.warning("%s is damaged (%s), and is copied as it is", path, error)
    return archive.write(path, name, method, compresslevel=1)


def _snapshot(path: Path) -> bytes:
    """The database as of one commit, with whatever its write-ahead log holds."""
    with (
        closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", 30, uri=True)) as source,
        closing(sqlite3.connect(":memory:")) as copy,
    ):
        # With the lock taken first, a database that stays busy is an error, not an endless wait.
        source.executescript("BEGIN; SELECT 1 FROM sqlite_master")
        source.backup(copy)
        return copy.serialize()


def _unpack(archive: zipfile.ZipFile, folder: Path) -> None:
    if DATABASE not in archive.namelist():
        raise InputError(f"it has no {DATABASE}, so radioshadow backup did not write it")
    needed = sum(member.file_size for member in archive.infolist())
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(f"it unpacks to {needed / 1e6:.0f} MB, and {free / 1e6:.0f} MB are free")
    archive.extractall(folder)  # It keeps every name inside the folder, and checks each file's CRC.


def _prepare(database: Path) -> bool:
    """Close the record where the backup ends. Returns whether the site is armed."""
    with closing(Store(database)) as store:
        store.set("sessions", {})  # Some may have been signed out since.
        if moment := last_sign_of_life(store):
            message = "A backup of this moment was restored; what came after is not in it."
            note_stop(store, Event(moment, "stopped", message))
        return is_armed(store)


def _make_private(unpacked: Path, like: Path) -> None:
    """Root may restore for the user that the service runs as."""
    owner = like.stat()
    for path in [*unpacked.rglob("*"), like / LOCK]:
        path.chmod(0o700 if path.is_dir() else 0o600)
        if os.geteuid() == 0:
            os.chown(path, owner.st_uid, owner.st_gid)
