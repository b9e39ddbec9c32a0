"""`demo --live`: the real service on a simulated room or flat that the visitor attacks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from radioshadow.io.model_file import load_model
from radioshadow.service.demo.comparison import Comparison
from radioshadow.service.demo.places import train_cnn
from radioshadow.service.demo.routes import routes
from radioshadow.service.demo.stage import NODE_ATTACKS, Stage
from radioshadow.service.http.access import Access
from radioshadow.service.server import Service
from radioshadow.service.setup.worker_process import Cancelled, run_in_process
from radioshadow.service.workers import Workers

LOOK_SECONDS = 0.5
RECORDING_BYTES = 50_000_000


def run(port: int) -> None:
    """Serve the demo on loopback until interrupted."""
    print("Simulating a room of 28 radios and surveying it.", flush=True)
    with serving(port) as (url, workers):
        print(f"Attack it, or a flat of three rooms, at {url} (Ctrl-C stops).", flush=True)
        workers.wait()


@contextmanager
def serving(port: int) -> Iterator[tuple[str, Workers]]:
    """The page opens at once; the CNN joins in when it has been trained. Nothing is kept."""
    stage = Stage("room")
    with TemporaryDirectory(prefix="radioshadow-demo-") as folder:
        service = Service(
            stage,
            Path(folder),
            model=stage.place.model,
            access=Access(port=port),
            recording_bytes=RECORDING_BYTES,
        )
        comparison, workers = Comparison(stage, service.monitor), Workers()
        service.app.include_router(routes(stage, comparison, service.monitor))
        service.app.state.dashboard.room.demo_attacks = [
            {"name": name, "summary": attack.summary} for name, attack in NODE_ATTACKS.items()
        ]

        def bring_rival(stop: threading.Event) -> None:
            file = Path(folder, "undefended.model")
            with suppress(Cancelled):
                while not stop.wait(LOOK_SECONDS):
                    if (place := stage.place).cnn is None:
                        work = partial(train_cnn, place.survey, file)
                        run_in_process(work, comparison.report_training, stop)
                        place.cnn = load_model(file)

        with service:
            workers.start("comparison", comparison.run)
            workers.start("training", bring_rival)
            workers.start("service", lambda _: service.wait(), wait=False)
            try:
                yield service.url, workers
            finally:
                workers.stop()
