import subprocess
import sys
from dataclasses import replace

import numpy as np
from numba.core import event

from radioshadow import Pipeline, train
from radioshadow.service.warm_up import warm_up
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room


def test_no_kernel_is_compiled_or_loaded_during_a_live_frame():
    # In a process of its own, since other tests have loaded the kernels into this one.
    run = subprocess.run([sys.executable, __file__], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def troubled(recording):
    """With a shifted node, a dead one and a liar in turn, and drift throughout."""
    rng, rss = np.random.default_rng(0), recording.rss.copy()
    rss[20:50, :, :, 1] -= 9
    rss[40:70, :, 2] = rss[40:70, :, :, 2] = np.nan
    rss[60:, :, 3] += rng.normal(0, 10, rss[60:, :, 3].shape)
    rss += np.linspace(0, 2, len(rss))[:, None, None, None]
    rss.flags.writeable = False
    return replace(recording, rss=rss)


def run_after_warming_up():
    site, recording, labels = walks.empty(Room(layouts.ring(3, 30)), 20)
    nearly_blind = train(site, [recording], labels)
    room = Room(layouts.ring(16, 4.6), seed=4)
    site, recording, labels = walks.survey(room, frames=4, empty_frames=30)
    models = train(site, [recording], labels), train(site, [recording], labels.empty_spans())
    captures = walks.empty(room, 100), walks.walk(room, 40), walks.walk(room, 40, people=2)

    warm_up(nearly_blind)
    fixes = []
    with event.install_recorder("numba:compiler_lock") as compiler:
        for model in models:
            for capture in captures:
                pipeline = Pipeline(model)
                for _ in range(2):
                    fixes += [pipeline.step(frame).fix for frame in troubled(capture.recording)]
                    pipeline.restore(pipeline.memory())
    assert not compiler.buffer
    assert {len(fix.people) for fix in fixes} >= {0, 1, 2}
    assert {"shifted", "silent"} < {it.reason for fix in fixes for it in fix.findings}


if __name__ == "__main__":
    run_after_warming_up()
