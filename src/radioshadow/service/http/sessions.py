"""The browsers that are signed in."""

import hmac
import secrets
import time

from radioshadow.service.storage.store import Store

SESSION_SECONDS = 365 * 24 * 3600
MAX_SESSIONS = 100


class Sessions:
    """Only a digest of each cookie is stored, keyed by the token: a new token ends them all."""

    def __init__(self, store: Store, token: bytes) -> None:
        self._store, self._token = store, token
        self._expiries: dict[str, float] = store.load("sessions", dict[str, float], {})

    def begin(self) -> str:
        """A new session's cookie."""
        cookie = secrets.token_urlsafe(32)
        newest = dict(list(self._expiries.items())[1 - MAX_SESSIONS :])
        self._keep(newest | {self._digest(cookie): time.time() + SESSION_SECONDS})
        return cookie

    def holds(self, cookie: str) -> bool:
        return self._expiries.get(self._digest(cookie), 0.0) > time.time()

    def end(self, cookie: str) -> None:
        ended = self._digest(cookie)
        self._keep({digest: it for digest, it in self._expiries.items() if digest != ended})

    def _keep(self, expiries: dict[str, float]) -> None:
        self._expiries = expiries
        self._store.set("sessions", expiries)

    def _digest(self, cookie: str) -> str:
        return hmac.new(self._token, cookie.encode(), "sha256").hexdigest()
