import os
from pathlib import Path

from radioshadow.cli.commands.serve import serve
from radioshadow.cli.live import running_until_stopped


def add_on(
    data: Path = Path("/data"),
    config: Path = Path("/config"),
    supervisor: str = "http://supervisor",
    ingress_from: str = "172.30.32.2",
    host: str = "0.0.0.0",
    port: int = 8099,
    broker_port: int = 1884,
) -> None:
    """Run as a Home Assistant add-on. The defaults are where its Supervisor puts things."""
    from radioshadow.service.add_on import home_assistants_broker, nodes_broker, read_options
    from radioshadow.service.setup import provisioning
    from radioshadow.service.url import Url

    with running_until_stopped():
        options, mesh = read_options(data / "options.json"), config / "mesh"
        site = options.unplaced_site
        provisioning.provision(
            [site], Url(options.broker), options.board, mesh, options.access_point
        )
        os.environ["RADIOSHADOW_BEACON_KEYS_FILE"] = str(provisioning.keys_file(site, mesh))
        with nodes_broker(mesh, host, broker_port):
            serve(
                f"mqtt://{provisioning.service_login(site, mesh)}@127.0.0.1:{broker_port}",
                data / "radioshadow",
                model=_if_there(config / "radioshadow.model"),
                site=_if_there(config / "site.toml"),
                name=options.name,
                host=host,
                port=port,
                ingress_from=ingress_from,
                mqtt=options.publish_to or home_assistants_broker(supervisor),
                notify=options.notify,
                alert_zone=options.alert_zones,
            )


def _if_there(path: Path) -> Path | None:
    return path if path.exists() else None
