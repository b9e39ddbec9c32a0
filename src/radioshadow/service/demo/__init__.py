"""`demo --live`: the real service on a simulated room that the visitor attacks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from radioshadow.io.model_file import load_model, save_model
from radioshadow.localizers.classifier import Settings
from radioshadow.progress import Progress
from radioshadow.service.demo.comparison import Comparison
from radioshadow.service.demo.routes import routes
from radioshadow.service.demo.stage import NODE_ATTACKS, Stage
from radioshadow.service.http.access import Access
from radioshadow.service.server import Service
from radioshadow.service.setup.worker_process import Cancelled, run_in_process
from radioshadow.service.workers import Workers
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.attacks import Knowledge
from radioshadow.simulation.radio import Room
from radioshadow.training import train

PERIOD = 0.2
RECORDING_BYTES = 50_000_000


def run(port: int) -> None:
    """Serve the demo on loopback until interrupted."""
    print("Simulating a room of 28 radios and surveying it.", flush=True)
    with serving(port) as (url, workers):
        print(f"Attack it at {url} (Ctrl-C stops).", flush=True)
        workers.wait()


@contextmanager
def serving(port: int) -> Iterator[tuple[str, Workers]]:
    """The page opens at once; the CNN joins in when it has been trained. Nothing is kept."""
    room = Room(layouts.ring().model_copy(update={"name": "Demo room", "frame_period": PERIOD}))
    site, recording, labels = survey = walks.survey(room, frames=12, empty_frames=60)
    stage = Stage(room, Knowledge(site.positions, recording.rss, labels.at(recording.times)[1]))
    with TemporaryDirectory(prefix="radioshadow-demo-") as folder:
        service = Service(
            stage,
            Path(folder),
            model=train(site, [recording], labels),
            access=Access(port=port),
            recording_bytes=RECORDING_BYTES,
        )
        comparison, workers = Comparison(stage, service.monitor, site), Workers()
        service.app.include_router(routes(stage, comparison))
        service.app.state.dashboard.room.demo_attacks = [
            {"name": name, "summary": attack.summary} for name, attack in NODE_ATTACKS.items()
        ]

        def bring_rival(stop: threading.Event) -> None:
            file = Path(folder, "undefended.model")
            with suppress(Cancelled):
                run_in_process(partial(_train_cnn, survey, file), comparison.report_training, stop)
                comparison.cnn = load_model(file)

        with service:
            workers.start("comparison", comparison.run)
            workers.start("training", bring_rival)
            workers.start("service", lambda _: service.wait(), wait=False)
            try:
                yield service.url, workers
            finally:
                workers.stop()


def _train_cnn(survey: walks.Capture, file: Path, progress: Progress) -> None:
    site, recording, labels = survey
    model = train(site, [recording], labels, "be-cnn", Settings(preset="quick"), progress)
    save_model(model, file)
