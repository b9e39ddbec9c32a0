"""Live sources, by URL."""

import pkgutil

from radioshadow.errors import InputError
from radioshadow.service.ingest.source import Source
from radioshadow.service.url import Url

# Named rather than imported, so that only the source in use pays for its libraries.
SOURCES = {
    "mqtt": "mqtt:MqttSource",
    "mqtts": "mqtt:MqttSource",
    "serial": "multispin:MultiSpinSource",
    "wisp": "wisp:WispSource",
    "stdin": "xandem:XandemSource",
    "replay": "replay:ReplaySource",
    "sim": "simulator:SimulatorSource",
}


def open_source(address: str) -> Source:
    url = Url("stdin:" if address == "-" else address)
    if url.scheme not in SOURCES:
        choices = ", ".join(f"{scheme}://" for scheme in SOURCES)
        raise InputError(
            f"a source's address starts with one of {choices}; "
            "a broker is mqtt://HOST and a recording is replay://FILE"
        )
    source: Source = pkgutil.resolve_name(f"{__package__}.{SOURCES[url.scheme]}")(url)
    return source
