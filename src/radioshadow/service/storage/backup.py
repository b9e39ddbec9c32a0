"""The whole data folder as one zip file, and back."""

import io
import logging
import os
import shutil
import sqlite3
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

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
BUSY_FILES = 20
"""A running service changes only its newest files, so this many are saved last, and together."""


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
    settled = sorted(_files(folder), key=_modified)[:-BUSY_FILES]
    with replacing(output) as file, zipfile.ZipFile(file, "w") as archive, ExitStack() as stack:
        os.fchmod(file.fileno(), 0o600)
        for path in settled:
            # The rolling recording may drop its oldest files meanwhile.
            with suppress(FileNotFoundError), _open(path) as content:
                _add(archive, path.relative_to(folder), content)
        for path, content in _open_together(folder, set(settled), stack).items():
            _add(archive, path.relative_to(folder), content)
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
    with suppress(FileNotFoundError):
        for path in _contents(folder):
            database = path.with_name(path.name.rpartition("-")[0] or path.name)
            if path.is_dir():
                yield from _files(path)
            elif path.is_file() and not (path.name.endswith(SIDECARS) and _is_database(database)):
                yield path


def _modified(path: Path) -> float:
    with suppress(FileNotFoundError):
        return path.stat().st_mtime
    return 0.0


def _open_together(folder: Path, but: set[Path], stack: ExitStack) -> dict[Path, BinaryIO]:
    """If a file goes while they are being opened, its data may have moved to another: try again."""
    while True:
        with suppress(FileNotFoundError):
            return {it: stack.enter_context(_open(it)) for it in [*_files(folder)] if it not in but}


def _is_database(path: Path) -> bool:
    """One that was set aside as damaged is copied as it is: opening it could change it."""
    with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC and ".damaged-" not in path.name
    return False


def _open(path: Path) -> BinaryIO:
    if _is_database(path):
        try:
            return io.BytesIO(_snapshot(path))
        except sqlite3.Error as error:
            if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise InputError(f"{path}: {error}") from error
            log.warning("%s is damaged (%s), and is copied as it is", path, error)
    return path.open("rb")


def _add(archive: zipfile.ZipFile, name: Path, content: BinaryIO) -> None:
    member = zipfile.ZipInfo(name.as_posix())
    member.compress_type = zipfile.ZIP_STORED if name.suffix in PACKED else zipfile.ZIP_DEFLATED
    with archive.open(member, "w", force_zip64=True) as saved:
        shutil.copyfileobj(content, saved)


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
