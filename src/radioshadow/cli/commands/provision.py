from pathlib import Path
from typing import Annotated

import typer


def provision(
    sites: Annotated[
        list[Path], typer.Argument(metavar="SITE...", help="The sites that share the broker.")
    ],
    broker: Annotated[
        str,
        typer.Option(help="As the boards reach it: mqtt://HOST, or mqtts://HOST?ca=FILE for TLS."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")] = Path(
        "mesh"
    ),
    board: Annotated[str, typer.Option(help="The ESP32 board, as ESPHome names it.")] = "esp32dev",
    access_point: Annotated[
        str | None, typer.Option(metavar="MAC", help="Join only this access point (its BSSID).")
    ] = None,
    renew: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A lost board, such as home-3, whose secrets must end."),
    ] = None,
) -> None:
    """Write an ESPHome config for each node, and Mosquitto's passwords and access list."""
    from radioshadow.io.site_file import read_site
    from radioshadow.service.setup import provisioning
    from radioshadow.service.url import Url

    read = [read_site(path) for path in sites]
    url = Url(broker if "://" in broker else f"mqtt://{broker}")
    boards = provisioning.provision(read, url, board, output, access_point, renew or ())
    print(f"Wrote {len(boards)} ESPHome configs and Mosquitto's files to {output}.")
    print(f"1. Put your Wi-Fi network in {output / 'secrets.yaml'}.")
    print(f"2. Flash each board: esphome run {output / boards[0].name}.yaml")
    print(f"3. Give Mosquitto {output}/radioshadow.conf, .passwd and .acl.")
    for site in read:
        print(f"4. Serve {site.name} with:")
        print(f"   RADIOSHADOW_MQTT_USERNAME={provisioning.service_user(site)}")
        print(f"   RADIOSHADOW_MQTT_PASSWORD_FILE={provisioning.password_file(site, output)}")
        print(f"   RADIOSHADOW_BEACON_KEYS_FILE={provisioning.keys_file(site, output)}")
