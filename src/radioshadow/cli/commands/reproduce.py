from pathlib import Path
from typing import Annotated

import typer

from radioshadow.cli import options
from radioshadow.errors import InputError


def reproduce(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the report and its figures.")
    ] = Path("reproduction"),
    quick: Annotated[
        bool, typer.Option("--quick", help="A rough run on a few of the frames, in about a minute.")
    ] = False,
    seed: options.SeedOption = 0,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes; by default one a core, up to 4.")
    ] = None,
) -> None:
    """Run the paper's experiments on the SPAN captures, and set its claims beside the results.

    The captures are downloaded unless RADIOSHADOW_DATA names a folder that holds them.
    """
    from joblib import cpu_count
    from rich.console import Console
    from rich.markdown import Markdown

    from radioshadow.cli.terminal import progress_bars
    from radioshadow.evaluation.comparison.dataset import Dataset
    from radioshadow.evaluation.paper import experiments, plan, report
    from radioshadow.io import datasets

    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file; name a folder for the report")
    scale = plan.QUICK if quick else plan.FULL
    with progress_bars() as progress:
        span = Dataset.public("span", datasets.fetch("span", progress))
        output.mkdir(parents=True, exist_ok=True)
        options.check_output(output / report.REPORT)
        # Each process holds its own copy of JAX, half a gigabyte.
        result = experiments.reproduce(span, scale, seed, jobs or min(cpu_count(), 4), progress)
    report.write_report(result, output)
    Console().print(Markdown(report.claims_section(result)))
    print(f"\nWrote {output / report.REPORT}, with its figures and {report.NUMBERS} beside it.")
