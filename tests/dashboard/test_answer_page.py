"""The words for each kind of answer, from the page's own module."""

import numpy as np
from playwright.sync_api import expect

from radioshadow.data.fix import Fix

ASK = """async (fix) => {
    const { guarantee, verdict } = await import("./static/js/answer.js");
    const { title, text } = verdict({ fix }, { units: "m", zones: [] });
    return `${title}. ${text} ${guarantee(fix)}`;
}"""


def test_doubts_give_a_next_step_and_the_certificate_claims_no_more_than_it_proves(page, service):
    page.goto(service.url)
    for fields, words in (
        ({"reason": "blind", "dead": ("1", "2")}, "The mesh is blind. Too few links work"),
        ({"reason": "blind", "dead": ("1", "2")}, "Check nodes 1, 2."),
        ({"reason": "out_of_sight"}, "put a node near the hatched floor"),
        ({"reason": "unclear"}, "If furniture was moved"),
        ({"reason": "stale_background"}, "Someone was here while it was taken"),
        ({"tolerates": 0, "tolerates_broadcast": 0}, "may be wrong if even one node lies."),
        ({"tolerates": 0, "tolerates_broadcast": 1}, "more than 1 node lies (even one, if"),
        ({"tolerates": 1, "tolerates_broadcast": 3}, "more than 3 nodes lie (more than 1, if"),
        ({"tolerates": 2, "tolerates_broadcast": 2}, "the model errs or more than 2 nodes lie."),
    ):
        fix = Fix(0, "unknown" if "reason" in fields else "empty", **fields)
        assert words in page.evaluate(ASK, fix.to_dict())


def test_the_owner_accepts_a_shifted_node_with_someone_at_home(page, mesh, service):
    page.goto(service.url)
    mesh.people = [(2.9, 1.1)]
    expect(page.locator(".verdict h2")).to_have_text("Someone is here")
    sample, louder = mesh.room.sample, 12 * np.add.outer(*[np.arange(16) == 5] * 2)
    mesh.room.sample = lambda people: sample(people) + louder
    page.get_by_role("button", name="Node 5: Suspect").tap()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Accept this node’s new level").tap()
    expect(page.get_by_role("button", name="Node 5: Healthy")).to_be_visible()
