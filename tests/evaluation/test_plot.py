from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from PIL import Image

from radioshadow.data.fix import Fix
from radioshadow.data.frames import Frame
from radioshadow.data.grid import Grid
from radioshadow.errors import InputError
from radioshadow.evaluation.plots import floor, style
from radioshadow.evaluation.plots.run import save_plot
from radioshadow.evaluation.plots.run_summary import Thinned, Timeline
from radioshadow.pipeline import Pipeline
from radioshadow.simulation import layouts


def area(image, colour):
    """How many pixels have nearly this colour."""
    pixels = np.asarray(image.convert("RGB")) / 255
    return int((np.abs(pixels - to_rgb(colour)).max(axis=-1) < 0.05).sum())


def test_the_picture_shows_the_person_and_the_liars_and_leaves_the_output_alone(run):
    run("attack test.csv --site site.toml -a random-links@3,9 -o attacked.csv")
    printed = run("locate room.model test.csv --plot clean.png")
    run("locate room.model attacked.csv --plot attacked.PNG")
    assert printed == run("locate room.model test.csv")
    clean, attacked = Image.open("clean.png"), Image.open("attacked.PNG")
    assert area(clean, style.BLUE) > 10_000
    assert area(attacked, style.RED) > 10_000 > 500 > area(clean, style.RED)


def test_the_animation_shows_the_person_only_while_they_are_there(run):
    run("locate room.model test.csv --no-track --plot run.gif")
    with Image.open("run.gif") as film:
        assert film.n_frames == 60
        blue, floors = [], set()
        for frame in (0, 30, 59):
            film.seek(frame)
            blue.append(area(film, style.BLUE))
            floors.add(film.convert("RGB").getpixel((100, 60)))
    assert blue[1] > blue[0] + 80 and blue[2] < blue[1] and len(floors) == 1


@pytest.mark.parametrize(("name", "magic"), [("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_one_blind_frame_of_a_site_with_awkward_names_is_drawn(model, tmp_path, name, magic):
    nodes = [{**dict(n), "id": f"a4:cf:12:0b:33:{int(n.id):02x}"} for n in model.site.nodes]
    site = model.site.model_copy(update={"name": r"$\nope$ <b>", "nodes": nodes})
    renamed = replace(model, site=site)
    step = Pipeline(renamed).step(Frame(0.0, np.full((1, 16, 16), np.nan, np.float32)))
    save_plot(renamed, [step], tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(magic)


def test_a_flat_is_drawn_with_its_walls_and_no_evidence_beyond_its_outline():
    site = layouts.flat()
    grid, (wall, *_) = Grid.around(site.floor.outline), site.floor.walls
    with style.styled_figure(8, 8) as figure:
        canvas, axes = FigureCanvasAgg(figure), figure.subplots()
        floor.draw_evidence(axes, site, np.ones(grid.shape), grid)
        floor.draw_floor(axes, site)
        canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1, :, :3] / 255
    expected = [((1, 1), style.EVIDENCE(1.0)), ((8, 7), "white"), (wall.mean(0), style.INK)]
    for place, colour in expected:
        x, y = axes.transData.transform(place).astype(int)
        assert pixels[y, x] == pytest.approx(to_rgb(colour), abs=0.05)


def test_a_wrong_name_or_no_frames_is_refused(run, model):
    with pytest.raises(InputError, match="must end in"):
        run("locate room.model test.csv --plot a.bmp")
    with pytest.raises(InputError, match="no frames"):
        save_plot(model, [], Path("a.gif"))


@given(count=st.integers(0, 500), limit=st.integers(1, 20).map(lambda half: 2 * half))
def test_thinning_keeps_a_bounded_even_spread(count, limit):
    thinned = Thinned(limit)
    for item in range(count):
        if thinned.due():
            thinned.items.append(item)
    assert thinned.items == list(range(0, count, thinned.stride))
    assert min(count, limit // 2) <= len(thinned.items) <= limit


def test_a_long_timeline_keeps_a_single_odd_frame_in_its_place(model):
    timeline = Timeline(model.site)
    for time in range(5000):
        timeline.add(Fix(time, "unknown", dead=("3",)) if time == 1234 else Fix(time, "empty"))
    (column,) = np.flatnonzero(timeline.states[2])
    assert len(timeline.starts) <= Timeline.SLICES and timeline.states.sum() == 5000
    assert timeline.starts[column] <= 1234 < timeline.starts[column + 1]
    assert np.argwhere(timeline.health).tolist() == [[0, 3, column]]
