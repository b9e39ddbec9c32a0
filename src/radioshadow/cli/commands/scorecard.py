from radioshadow.cli import options


def scorecard(seed: options.SeedOption = 0) -> None:
    """Measure the default method against each of its targets, on the public captures."""
    from radioshadow.cli.terminal import progress_bars
    from radioshadow.evaluation.scorecard import SECTIONS, Captures
    from radioshadow.io import datasets

    with progress_bars() as progress:
        folder, *_ = [datasets.fetch(name, progress) for name in datasets.EXPORTS]
    captures = Captures(folder, seed)
    for title, measure in SECTIONS.items():
        print(f"\n{title}")
        for figure in measure(captures):
            value = f"{figure.value:.{3 if figure.unit == ' m' else 1}f}{figure.unit}"
            line = f"  {figure.name:<56}{value:>8}"
            if figure.target is not None:
                line += f"  {figure.bound} {figure.target:g}{figure.unit}"
            print(line if figure.met else f"{line}  MISSED", flush=True)
