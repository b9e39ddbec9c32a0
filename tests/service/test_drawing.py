"""What the owner drew belongs to the site, not to a model."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from service.parts import DOOR, SITE, Idle

from radioshadow.io.model_file import save_model
from radioshadow.io.site_file import read_site, write_site
from radioshadow.service.alerts.alarms import Rules
from radioshadow.service.http.access import Access
from radioshadow.service.server import Service
from radioshadow.service.storage.data_dir import DataDir
from radioshadow.service.storage.model_store import ModelStore

DOOR_ZONE, DESK, *_ = SITE.model_dump()["zones"]
SOFA = {"name": "sofa", "polygon": [(2, 0), (3, 0), (3, 1)]}
SHELF = SOFA | {"name": "shelf"}
NODES = SITE.model_dump()["nodes"]
DRAWING = {
    "zones": [DOOR_ZONE, SOFA],
    "walls": [{"from": (2.5, 0), "to": (2.5, 1)}],
    "exits": [{"x": 0, "y": 1}],
    "outline": [(0, 0), (3.7, 0), (3.7, 3.7), (0, 3.7)],
    "pets": True,
    "nodes": [*NODES[:-1], NODES[-1] | {"enabled": False}],
}
DRAWN = SITE.model_copy(update=DRAWING)
NODES_IN_FEET = [it | {axis: round(it[axis] / 0.3048, 2) for axis in "xy"} for it in NODES]


@pytest.fixture
def folder(tmp_path, enter, model_file):
    folder = enter(closing(DataDir(tmp_path / "data")))
    folder.load(model_file)
    folder.keep_site(DRAWN)
    return folder


def retrained(model, tmp_path, **changes):
    site = SITE.model_copy(update=changes)
    save_model(replace(model, site=site, notes=("retrained",)), tmp_path / "retrained.model")
    return tmp_path / "retrained.model"


def names(site):
    return [zone.name for zone in site.zones]


def test_a_retrained_model_keeps_the_drawing_and_brings_its_own_news(folder, model, tmp_path):
    site, loaded = folder.load(retrained(model, tmp_path))
    assert loaded.notes == ("retrained",) and site == DRAWN == read_site(folder.site_file)
    site, _ = folder.load(retrained(model, tmp_path, zones=[DOOR_ZONE, DESK, SHELF]))
    assert names(site) == ["door", "sofa", "shelf"]


def test_an_edited_site_file_changes_only_what_was_edited(folder, model, tmp_path):
    write_site(SITE, given := tmp_path / "given.toml")
    folder.load(None, given)
    folder.keep_site(DRAWN)
    assert folder.load(retrained(model, tmp_path), given)[0] == DRAWN
    write_site(SITE.model_copy(update={"zones": [DESK, SHELF]}), given)
    site, _ = folder.load(None, given)
    assert names(site) == ["sofa", "shelf"] and site.walls == DRAWN.walls


def test_the_drawing_follows_moved_nodes_into_other_units(folder, model, tmp_path):
    nodes = [NODES_IN_FEET[0] | {"x": 0.5}, *NODES_IN_FEET[1:]]
    site, _ = folder.load(retrained(model, tmp_path, units="ft", nodes=nodes, zones=[]))
    assert site.units == "ft" and site.zone_at(2.9 / 0.3048, 0.3 / 0.3048) == "sofa"
    np.testing.assert_allclose(site.floor.walls, DRAWN.floor.walls, atol=0.001)
    assert not site.nodes[-1].enabled


def test_what_no_longer_fits_is_kept_in_a_file_and_the_owner_told(folder, model, tmp_path):
    nodes = [NODES[0] | {"x": -2}, *NODES[1:]]
    site, _ = folder.load(retrained(model, tmp_path, nodes=nodes))
    assert site.outline is None and names(site) == ["door", "sofa"]
    (copy,) = folder.path.glob("site-until-*.toml")
    assert read_site(copy) == DRAWN and copy.name in folder.store.events(alert=True)[0].message


def test_returning_to_a_model_after_a_node_was_added_keeps_the_drawing(watched):
    models = ModelStore(watched.monitor)
    added = [*DRAWING["nodes"], {"id": "new", "x": 1, "y": 2}]
    models.use_site(DRAWN.model_copy(update={"nodes": added}))
    assert watched.monitor.model is None
    models.roll_back()
    assert watched.monitor.model.site == DRAWN == read_site(watched.folder.site_file)


@pytest.mark.parametrize(
    "change",
    [
        *({name: value} for name, value in DRAWING.items()),
        {"units": "ft", "nodes": NODES_IN_FEET, "zones": []},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_site_keeps_the_model_and_whoever_is_there(watched, change):
    watched.people = [DOOR]
    watched.run(3)
    site = SITE.model_copy(update=change)
    ModelStore(watched.monitor).use_site(site)
    fixes = watched.run(3)
    assert watched.monitor.model.surveyed and watched.monitor.model.site == site
    assert "empty" not in {fix.state for fix in fixes}
    (person,) = fixes[-1].people
    assert np.multiply((person.x, person.y), site.metres_per_unit) == pytest.approx(DOOR, abs=0.3)


def test_a_guarded_zone_that_was_renamed_does_not_stop_a_restart(tmp_path, model):
    options = {"model": model, "access": Access(port=0), "rules": Rules(zones=("desk",))}
    for site, guarded in (SITE, ("desk",)), (DRAWN, ()):
        with Service(Idle(), tmp_path, site=site, **options) as service:
            assert service.monitor.rules.guarded(service.monitor.site) == guarded
