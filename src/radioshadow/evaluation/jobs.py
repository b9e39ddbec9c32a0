"""Running independent jobs in several processes."""

from collections.abc import Sequence
from typing import Any

from joblib import Parallel

from radioshadow.progress import Progress


def run_jobs(work: Sequence[Any], jobs: int, task: str, progress: Progress) -> list[Any]:
    """The results of joblib's `delayed` calls, in their order."""
    results = []
    progress(task, 0, len(work))
    # Copies rather than read-only maps, for which Numba would compile everything again.
    for result in Parallel(jobs, return_as="generator", max_nbytes=None)(work):
        results.append(result)
        progress(task, len(results), len(work))
    return results
