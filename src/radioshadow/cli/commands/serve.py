from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from radioshadow.cli.live import SourceOption, finite, running_until_stopped


def serve(
    source: SourceOption,
    data_dir: Annotated[
        Path, typer.Option(help="Where events, the recording and the calibration are kept.")
    ],
    model: Annotated[
        Path | None, typer.Option(help="A file written by train. Without one: set up in a browser.")
    ] = None,
    site: Annotated[
        Path | None,
        typer.Option(help="A site, for newer zones, MACs or addresses than the model's."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The site's name in MQTT topics, before there is a site.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on; 0.0.0.0 for the whole network.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The HTTP port.")] = 8080,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another host name to answer to, such as a proxy's.")
    ] = None,
    ingress_from: Annotated[
        str | None,
        typer.Option(metavar="IP", help="A proxy that signs users in itself, so needs no token."),
    ] = None,
    mqtt: Annotated[
        str | None, typer.Option(help="A broker to publish to, if the source is not one.")
    ] = None,
    notify: Annotated[
        list[str] | None,
        typer.Option(help="An Apprise URL for alerts. Put secret ones in RADIOSHADOW_NOTIFY."),
    ] = None,
    alert_zone: Annotated[
        list[str] | None, typer.Option(help="Alert on intruders in this zone only.")
    ] = None,
    still_after: Annotated[
        float | None,
        typer.Option(
            min=1, callback=finite, help="Alert after this many seconds without movement."
        ),
    ] = None,
    recording_mb: Annotated[
        int, typer.Option(min=0, help="The rolling recording's size limit; 0 keeps none.")
    ] = 500,
) -> None:
    """Watch a live mesh: alerts, MQTT, Home Assistant, an HTTP API and a dashboard."""
    with running_until_stopped():
        from radioshadow.service.alerts.alarms import Rules
        from radioshadow.service.credentials import secret
        from radioshadow.service.http.access import Access
        from radioshadow.service.ingest.sources import open_source
        from radioshadow.service.mqtt.broker import Broker
        from radioshadow.service.server import Service
        from radioshadow.service.storage.data_dir import DataDir
        from radioshadow.service.url import Url
        from radioshadow.service.warm_up import fill_kernel_cache

        access = Access(host, port, secret("TOKEN"), tuple(allow_host or ()), ingress_from)
        mqtt = mqtt or secret("PUBLISH_TO")
        opened = open_source(source)
        folder = DataDir(data_dir)
        folder.claim_for(opened.simulated)  # Before anything in it is replaced.
        known_site, known_model = folder.load(model, site)
        if known_model:
            fill_kernel_cache(known_model)
        service = Service(
            opened,
            folder,
            model=known_model,
            site=known_site,
            name=name,
            access=access,
            broker=Broker(Url(mqtt)) if mqtt and mqtt != source else None,
            notify=[*(notify or ()), *(secret("NOTIFY") or "").split()],
            rules=Rules(tuple(alert_zone or ()), still_after),
            recording_bytes=recording_mb * 1_000_000,
        )
        with service:
            doing = "Watching" if service.monitor.model else "No model yet. Set up"
            with suppress(OSError):  # The output may be a file on a full disk.
                print(f"{doing} {service.monitor.site_name} at {service.url}", flush=True)
                if service.token and not access.token:  # One that the owner chose is never shown.
                    print(f"Sign in at {service.sign_in_link}", flush=True)
            service.wait()
