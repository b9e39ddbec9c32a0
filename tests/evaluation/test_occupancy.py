import json

import pytest

from radioshadow.data.fix import Fix, Person
from radioshadow.data.labels import Labels, Span
from radioshadow.errors import InputError
from radioshadow.evaluation.occupancy import PeopleScores, ZoneScores
from radioshadow.evaluation.scoring import score_fixes
from radioshadow.simulation import layouts

FLAT = layouts.flat()
BED, STOVE = (2.0, 7.0), (8.0, 2.0)
SLEEPER = Labels((Span(0, 3, BED), Span(4, 9)))
COOK = Labels((Span(0, 4, STOVE), Span(5, 5)))


def fix(time, *places, **zones):
    people = tuple(Person(x, y, None, 0.1) for x, y in places)
    return Fix(time, "occupied" if people else "empty", people, zones=zones)


def test_people_are_paired_with_positions_and_zones_with_who_was_in_them():
    fixes = [
        fix(0, STOVE, BED, bedroom="occupied", kitchen="occupied"),
        fix(1, (2, 7.5), bedroom="occupied", kitchen="empty"),
        fix(2, BED, (8, 4), (1, 1), bedroom="occupied", kitchen="unknown"),
        fix(3, bedroom="empty", kitchen="empty"),
        fix(4, (8.3, 2), bedroom="occupied", kitchen="occupied"),
        fix(5, bedroom="empty", kitchen="empty"),
        fix(6, BED),
    ]
    result = score_fixes(fixes, [SLEEPER, COOK], FLAT)
    assert [row.people for row in result.people] == [0, 1, 2]
    assert result.people[2] == PeopleScores(2, 4, 0.25, 0.25, 0.25, 0.25, 14.5 / 8, 0)
    assert result.zones["bedroom"] == ZoneScores(4, 0.75, 0.25, 0.5, 0.5)
    assert result.zones["kitchen"] == ZoneScores(5, 0.4, 0.4, 1, 0)
    assert (result.frames, result.accuracy, result.false_alarms) == (2, 1, 0)
    assert result.mean_error_m == pytest.approx(0.3)


def test_one_position_does_not_serve_two_people():
    side_by_side = [Labels((Span(0, 1, (x, 2.0)),)) for x in (2.0, 2.5)]
    (row,) = score_fixes([fix(0, (2.2, 2))], side_by_side, layouts.ring()).people
    assert (row.all_found, row.mean_error_m) == (0, pytest.approx(2.1))


def test_labels_that_never_coincide_are_refused():
    with pytest.raises(InputError, match="every person's labels"):
        score_fixes([fix(0)], [SLEEPER, Labels((Span(50, 60),))], FLAT)


def test_the_command_takes_a_labels_file_for_each_person(run):
    run("simulate two --nodes 16 --side 3.66 --frames 30 --people 2")
    line = "evaluate room.model two/test.csv --labels two/test-labels.csv"
    both = f"{line} --labels two/test-labels-2.csv"
    result = json.loads(run(f"{both} --json"))
    assert [(row["people"], row["frames"]) for row in result["people"]] == [(0, 6), (2, 24)]
    assert list(result["zones"]) == ["door", "desk"]
    assert "number of people" in run(both) and "number of people" not in run(line)
