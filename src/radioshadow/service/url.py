"""The address of a source or a broker. It may hold a password, so messages never quote it whole."""

import math
from urllib.parse import parse_qsl, unquote, urlsplit

from radioshadow.errors import InputError


class Url:
    def __init__(self, text: str) -> None:
        try:
            self.parts = urlsplit(text, allow_fragments=False)
        except ValueError:
            raise InputError("that address is not a well-formed URL") from None
        self.scheme = self.parts.scheme

    @property
    def path(self) -> str:
        """All between the scheme and the options, so that `replay://a/b.csv` is a relative path."""
        return unquote(self.parts.netloc + self.parts.path)

    def port(self, default: int) -> int:
        try:
            return self.parts.port or default
        except ValueError:
            raise InputError(f"{self.scheme}: the port must be a number up to 65535") from None

    def options(self, *known: str) -> dict[str, str]:
        given = dict(parse_qsl(self.parts.query.replace("+", "%2B"), keep_blank_values=True))
        if unknown := sorted(given.keys() - known):
            choices = ", ".join(known) or "none"
            raise InputError(f"{self.scheme}: no option {unknown[0]!r}; it takes: {choices}")
        return given

    def number(self, name: str, default: float, low: float, high: float = math.inf) -> float:
        text = dict(parse_qsl(self.parts.query)).get(name)
        try:
            value = default if text is None else float(text)
        except ValueError:
            value = math.nan
        if text is not None and not low <= value <= high:
            raise InputError(f"{self.scheme}: {name} must be a number from {low:g} to {high:g}")
        return value
