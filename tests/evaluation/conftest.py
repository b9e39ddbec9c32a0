import shlex
import shutil
from contextlib import chdir

import pytest
from typer.testing import CliRunner

from radioshadow.cli.app import app
from radioshadow.io.model_file import load_model


def invoke(line):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="session")
def room_folder(tmp_path_factory):
    """What `simulate` and `train` leave for 16 nodes and a person who stands on nine spots."""
    folder = tmp_path_factory.mktemp("room")
    with chdir(folder):
        invoke("simulate . --nodes 16 --side 3.66 --frames 60 --standing")
        invoke("train train.csv --site site.toml --labels train-labels.csv -o room.model")
    return folder


@pytest.fixture(scope="session")
def model(room_folder):
    return load_model(room_folder / "room.model")


@pytest.fixture
def run(room_folder, tmp_path, monkeypatch):
    """Runs a command line in a copy of that folder, and returns what it printed."""
    shutil.copytree(room_folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return invoke
