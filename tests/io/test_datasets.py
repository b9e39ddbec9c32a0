"""`datasets fetch` against a local server, and the commands on the real captures."""

import hashlib
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from io_samples import assert_same

from radioshadow.errors import InputError
from radioshadow.evaluation.diagnostics.checkup import misplacements
from radioshadow.io import datasets
from radioshadow.io.datasets import download
from radioshadow.io.labels_file import read_labels
from radioshadow.io.recordings import read_recording
from radioshadow.io.site_file import read_site


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Make a folder the origin of every set. Returns the list of paths that get asked for."""
    asked, servers = [], []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    def serve(folder):
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.append(server)
        for name in download.ORIGINS:
            address = f"http://127.0.0.1:{server.server_port}/{name}"
            monkeypatch.setitem(download.ORIGINS, name, address)
        monkeypatch.delenv("RADIOSHADOW_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
        return asked

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def published(tmp_path, monkeypatch):
    """The one file of a stand-in for the set "span"."""
    path = tmp_path / "origin" / "span" / "a.csv"
    path.parent.mkdir(parents=True)
    path.write_text("readings")
    sums = {"a.csv": hashlib.sha256(b"readings").hexdigest()}
    monkeypatch.setattr(download, "checksums", lambda name: sums)
    return path


def test_a_file_is_downloaded_once_and_again_if_damaged(serve, published):
    asked = serve(published.parents[1])
    copy = datasets.fetch("span") / "span" / "a.csv"
    datasets.fetch("span")
    assert asked == ["/span/a.csv"]
    copy.write_text("damaged")
    datasets.fetch("span")
    assert copy.read_text() == "readings"


def test_a_changed_file_is_refused_and_not_kept(serve, published, tmp_path):
    serve(published.parents[1])
    published.write_text("forged")
    with pytest.raises(InputError, match=r"a\.csv is not the published file"):
        datasets.fetch("span")
    assert not list((tmp_path / "cache" / "span").iterdir())


def test_a_failed_download_names_the_way_round(serve, published):
    serve(published.parents[1])
    published.unlink()
    with pytest.raises(InputError, match=r"could not download http.*RADIOSHADOW_DATA"):
        datasets.fetch("span")


def test_a_local_folder_is_checked_and_nothing_is_downloaded(serve, published, monkeypatch):
    asked = serve(published.parents[1])
    monkeypatch.setenv("RADIOSHADOW_DATA", str(published.parents[1]))
    assert datasets.fetch("span") == published.parents[1]
    published.write_text("edited")
    with pytest.raises(InputError, match="SHA-256 sum differs"):
        datasets.fetch("span")
    published.unlink()
    with pytest.raises(InputError, match="missing from RADIOSHADOW_DATA"):
        datasets.fetch("span")
    assert not asked


def test_the_sets_are_listed_with_their_credits(run):
    assert run("datasets", "list").count("Neal Patwari") == 3
    with pytest.raises(SystemExit, match="choose from span, basement, xandem"):
        run("datasets", "fetch", "attic")


@pytest.fixture
def fetch_and_train(run, serve, captures, tmp_path, monkeypatch):
    """Fetch a set into data/, and run the command that this suggests."""

    def fetch_and_train(name):
        serve(captures)
        monkeypatch.chdir(tmp_path)
        _, *suggested = run("datasets", "fetch", name).splitlines()[-1].split()
        assert "Measured by" in (tmp_path / "data" / name / "CREDITS.txt").read_text()
        return run(*suggested)

    return fetch_and_train


def fixes(output):
    return [json.loads(line) for line in output.splitlines()]


def test_span_a_capture_as_it_stands_is_located(fetch_and_train, run, captures, caplog):
    assert "frames  875 occupied, 100 empty" in fetch_and_train("span")
    site = read_site("data/span/site.toml")
    test = read_recording("data/span/test.csv", site)
    assert_same(test, datasets.span_split(captures).test.recording)
    assert read_labels("data/span/test-labels.csv", site).at(test.times)[0].all()
    untrained = fixes(run("locate", "span.model", captures / "span" / "s-12-9.csv", "--json"))[25:]
    places = [(person["x"], person["y"]) for fix in untrained for person in fix["people"]]
    np.testing.assert_allclose(places, [(12, 9)] * 7, atol=1)  # a cell is 0.8 ft
    assert not caplog.records


def test_basement_trains_one_way_and_tests_the_other(fetch_and_train, captures, caplog):
    fetch_and_train("basement")
    walk = datasets.basement(captures)
    assert_same(read_recording("data/basement/recording.csv", walk.site), walk.recording)
    assert (walk.recording.rss.shape[1:], round(walk.recording.period, 2)) == ((8, 10, 10), 0.63)
    assert not set(walk.outbound.spans) & set(walk.back.spans)
    assert read_labels("data/basement/return-labels.csv", walk.site) == walk.back
    assert not caplog.records


def test_xandem_node_3_is_dead_and_nobody_is_ever_there(fetch_and_train, run, captures):
    fetch_and_train("xandem")
    log = captures / "xandem" / "empty_area.txt"
    found = fixes(run("locate", "xandem.model", log, "--json"))
    assert not any(fix["state"] == "occupied" for fix in found)
    later = [fix for fix in found if fix["time"] > found[0]["time"] + 80]
    assert all(fix["dead"] == ["3"] for fix in later)
    assert sum(fix["state"] == "empty" for fix in later) > 0.95 * len(later)
    report = json.loads(run("check", log, "--site", "data/xandem/site.toml", "--json"))
    assert [(p["kind"], p["nodes"]) for p in report["problems"]] == [("silent", ["3"])]


def test_cwi_gives_a_recording_for_each_activity(fetch_and_train, captures):
    fetch_and_train("cwi")
    found = datasets.cwi(captures)
    assert list(found.recordings) == ["empty", "standing", "walking", "crawling", "backpack"]
    for name, recording in found.recordings.items():
        assert_same(read_recording(f"data/cwi/{name}.csv", found.site), recording)
    assert not misplacements(found.recordings["empty"], found.site)


@pytest.mark.parametrize("name", ["basement", "xandem", "cwi"])
def test_both_directions_of_a_link_are_on_the_same_channel(name, captures):
    found = getattr(datasets, name)(captures)
    recording = found.recordings["empty"] if name == "cwi" else found.recording
    levels = np.ma.masked_invalid(recording.rss[:60]).mean(0)
    fades = levels - levels.mean(0)
    assert np.ma.corrcoef(fades.ravel(), fades.swapaxes(1, 2).ravel())[0, 1] > 0.9


@pytest.mark.parametrize("node", range(1, 28, 5))
@pytest.mark.parametrize(
    "move",
    [lambda x, y: (21.5 - x, 21.5 - y), lambda x, y: (10 * x + 50, 10 * y)],
    ids=["across", "far"],
)
def test_span_a_misplaced_node_is_named(node, move, captures):
    site = datasets.span_site()
    empty = read_recording(captures / "span" / "empty.csv", site)
    assert not misplacements(empty, site)
    nodes = [each.model_dump() for each in site.nodes]
    nodes[node]["x"], nodes[node]["y"] = move(nodes[node]["x"], nodes[node]["y"])
    (remark,) = misplacements(empty, site.model_copy(update={"nodes": nodes}))
    assert str(node) in remark.nodes
