"""Zip files, which models, NumPy archives and workbooks all are."""

import zipfile

from radioshadow.errors import InputError


def check_unpacked_size(archive: zipfile.ZipFile, most: int) -> None:
    """Refuse an archive of over `most` bytes, before any of it is unpacked."""
    members = archive.infolist()
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        # zipfile unpacks the other kinds without a bound, whatever size they declare.
        raise InputError("it is packed by a method other than deflate")
    if (size := sum(member.file_size for member in members)) > most:
        raise InputError(f"it unpacks to {size >> 20:,} MiB, over the limit of {most >> 20:,} MiB")
