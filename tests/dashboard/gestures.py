"""What a finger does on the page."""

import time


def press(page, name, exact=False):
    page.get_by_role("button", name=name, exact=exact).press("Enter")


def type_in(page, label, value):
    page.get_by_label(label, exact=True).fill(str(value))
    page.keyboard.press("Tab")


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def boxes(page, selector):
    """Read in one go, since the floor may be drawn anew at any moment."""
    page.wait_for_selector(selector, state="attached")
    return page.evaluate(
        "it => [...document.querySelectorAll(it)].map(it => it.getBoundingClientRect().toJSON())",
        selector,
    )


def tap_floor(page, x, y, size=(4, 4)):
    """Tap a point of a floor of this size, going by where it is drawn."""
    page.locator(".floor").scroll_into_view_if_needed()
    (box,) = boxes(page, ".ground")
    page.touchscreen.tap(
        box["x"] + box["width"] * x / size[0], box["y"] + box["height"] * (1 - y / size[1])
    )


def double_tap(page, button):
    """Two taps 0.3 s apart by their own clock, the second on whatever is there by then."""
    button.scroll_into_view_if_needed()
    (x, y), touch = centre(button), page.context.new_cdp_session(page)
    gone, began = button.element_handle(), time.time()
    for delay in (0, 0.3):
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}
            touch.send("Input.dispatchMouseEvent", event | {"timestamp": began + delay})
        gone.wait_for_element_state("hidden")
