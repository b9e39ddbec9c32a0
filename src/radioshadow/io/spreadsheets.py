"""Excel workbooks and pandas DataFrames, written out as the CSV that the readers take."""

import csv
import warnings
import zipfile
from typing import IO, Any, Protocol, runtime_checkable

from radioshadow import limits
from radioshadow.errors import InputError
from radioshadow.io.archives import check_unpacked_size


@runtime_checkable
class DataFrame(Protocol):
    def to_csv(self, *args: Any, **kwargs: Any) -> Any: ...


def write_data_frame(table: Any, out: IO[str]) -> None:
    """An index that is named, or holds more than row numbers, is a column too."""
    if any(table.index.names):
        table = table.reset_index()
    elif table.index.dtype.kind in "Mmf" and "time" not in table:
        table = table.reset_index(names="time")
    for column in table.select_dtypes("timedelta"):
        table = table.assign(**{column: table[column].dt.total_seconds()})
    table.to_csv(out, index=False)


def is_workbook(file: IO[bytes]) -> bool:
    try:
        return "xl/workbook.xml" in zipfile.ZipFile(file).namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"the zip file is damaged or cut off ({error})") from None
    finally:
        file.seek(0)


def write_workbook(file: IO[bytes], out: IO[str]) -> None:
    """The sheet that was open when the workbook was saved, with the values of its formulas."""
    import openpyxl

    check_unpacked_size(zipfile.ZipFile(file), limits.MAX_WORKBOOK)
    writer, width = csv.writer(out), 0
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and charts that it skips
            sheet: Any = openpyxl.load_workbook(file, read_only=True, data_only=True).active
            sheet.reset_dimensions()
            for row in sheet.values:
                width = max(width, len(row))
                writer.writerow(row and [*row, *[None] * (width - len(row))])
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise InputError(f"the workbook is damaged ({type(error).__name__})") from None
