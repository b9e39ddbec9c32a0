"""A site's MQTT topics."""

import re

from pydantic import TypeAdapter, ValidationError

from radioshadow.data.site import Site, TopicLevel
from radioshadow.errors import InputError

HOME_ASSISTANT_STATUS = "homeassistant/status"


def site_name(given: str | None, site: Site | None = None) -> str:
    """The name that a site's topics carry."""
    try:
        name = TypeAdapter(TopicLevel).validate_python(given or (site.name if site else "home"))
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"the site's name: {cause}") from None
    if site and name != site.name:
        raise InputError(f"the site is named {site.name!r}, not {name!r}")
    return str(name)


class Topics:
    def __init__(self, site_name: str) -> None:
        self.root = f"radioshadow/{site_name}"
        self.rss = f"{self.root}/rss"
        self.challenge = f"{self.root}/challenge"
        self.state = f"{self.root}/state"
        self.availability = f"{self.root}/availability"
        self.entities = f"{self.root}/entities"
        self.arm = f"{self.root}/command/armed"
        self.background = f"{self.root}/command/background"
        self.vacuum = f"{self.root}/command/vacuum"
        self.acknowledge = f"{self.root}/command/acknowledge"
        self.commands = self.arm, self.background, self.vacuum, self.acknowledge
        self.device_id = f"radioshadow_{identifier(site_name)}"
        self.discovery = f"homeassistant/device/{self.device_id}/config"

    def rss_of(self, node: str) -> str:
        return f"{self.rss}/{node}"


def identifier(text: str) -> str:
    """A name in the letters that Home Assistant allows. Different names stay different."""
    return re.sub(r"[^a-zA-Z0-9]", lambda found: f"-{ord(found[0]):x}-", text)
