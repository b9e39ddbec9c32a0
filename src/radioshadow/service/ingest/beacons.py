"""What the service and its nodes compute from a node's key. The firmware is the other half."""

import hashlib
import hmac
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, StrictFloat, TypeAdapter, ValidationError

from radioshadow.errors import InputError
from radioshadow.service.credentials import secret

MIN_KEY = 32
TAG_DIGITS, SIGNATURE_DIGITS = 16, 32
ANSWER_START = b'{"challenge":"'
SIGNATURE_START = b',"signature":"'


class Answer(BaseModel):
    """A node's report of the round that a challenge closed."""

    challenge: str
    board: str
    """Its MAC, which tells two boards with one config apart."""
    beacons: dict[str, StrictFloat | None]
    """dBm by tag; None for a beacon that was heard more than once."""
    plain: dict[str, StrictFloat]
    """dBm by id, of beacons that prove nothing."""


@dataclass(frozen=True)
class Challenge:
    text: str
    period: float
    issued: float
    """Unix time."""


class Keys:
    """Each node's own key. No node holds another's, so a stolen one can pass only as itself."""

    def __init__(self, by_node: dict[str, str]) -> None:
        self._keys = {node: key.encode() for node, key in by_node.items()}
        self._joint = b"".join(sorted(self._keys.values()))
        self.fingerprints = {
            node: f"{hashlib.sha256(key).hexdigest():.16}" for node, key in self._keys.items()
        }

    @classmethod
    def from_environment(cls) -> Self | None:
        if (text := secret("BEACON_KEYS")) is None:
            return None
        try:
            by_node = TypeAdapter(dict[str, str]).validate_json(text)
        except ValidationError:
            by_node = {}
        if min(map(len, by_node.values()), default=0) < MIN_KEY:
            raise InputError("RADIOSHADOW_BEACON_KEYS is not a .keys file as provision writes it")
        return cls(by_node)

    def challenge(self, period: float, plain_wanted: bool, unix_time: float) -> Challenge:
        """Signed with all the keys together, so that no node can foresee one or make one up."""
        head = f"{round(1000 * period)} {plain_wanted:d} {round(1e6 * unix_time):x}"
        return Challenge(self._sealed(head), period, unix_time)

    def read_challenge(self, payload: bytes) -> Challenge | None:
        head = payload.decode("ascii", "replace").rpartition(" ")[0]
        if not hmac.compare_digest(payload, text := self._sealed(head).encode()):
            return None
        milliseconds, _, microseconds = head.split()
        return Challenge(text.decode(), int(milliseconds) / 1000, int(microseconds, 16) / 1e6)

    def senders(self, challenge: Challenge) -> dict[str, str]:
        """Whose each beacon of a round is, by its tag. A node has just one that is valid."""
        return {
            _sign(key, b"beacon", challenge.text.encode())[:TAG_DIGITS]: node
            for node, key in self._keys.items()
        }

    def signed_by(self, node: str, answer: bytes) -> bool:
        body, _, signature = answer.rpartition(SIGNATURE_START)
        if node not in self._keys:
            return False
        expected = _sign(self._keys[node], b"report", body)[:SIGNATURE_DIGITS]
        return hmac.compare_digest(signature, f'{expected}"}}'.encode())

    def _sealed(self, head: str) -> str:
        return f"{head} {_sign(self._joint, b'challenge', head.encode())[:SIGNATURE_DIGITS]}"


def _sign(key: bytes, purpose: bytes, message: bytes) -> str:
    return hmac.digest(key, purpose + b" " + message, "sha256").hex()
