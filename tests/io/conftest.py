import sys

import pytest

from radioshadow.cli.app import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command in this process. Returns what it printed; a failure is a `SystemExit`."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["radioshadow", *map(str, arguments)])
        try:
            main()
        except SystemExit as exit:
            if exit.code:
                raise
        return capsys.readouterr().out

    return run
