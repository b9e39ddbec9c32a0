// An optional picture of the floor plan, and where it lies.

import { act } from "../api.js";
import { el, field, numberInput, rebuild } from "../dom.js";
import { METRES_PER_UNIT, boundsOf, outlineOf, planOn } from "../floor/geometry.js";

export function floorPlanControls(flow) {
  const body = el("div.stack.tight");
  const send = (...request) => act(...request).then(flow.refresh);
  const metres = (length) => length * METRES_PER_UNIT[flow.draft.site.units];

  function upload({ target }) {
    const { left, bottom, right } = boundsOf(outlineOf(flow.draft.site));
    const where = new URLSearchParams({
      x: metres(left),
      y: metres(bottom),
      width: metres(right - left),
    });
    if (target.files.length) send("PUT", `dashboard/floorplan?${where}`, target.files[0]);
  }

  function controls(plan) {
    const file = field(
      "PNG, JPEG or WebP, up to 8 MB",
      el("input", { type: "file", accept: "image/png,image/jpeg,image/webp", onchange: upload }),
    );
    if (!plan) return file;
    const move = (key) => (value) =>
      send("PATCH", "dashboard/floorplan", { ...flow.room.floorplan, [key]: metres(value) });
    const number = (label, key) =>
      field(label, numberInput(+planOn(flow.draft.site, plan)[key].toFixed(2), {}, move(key)));
    const remove = el(
      "button.small",
      {
        onclick: () =>
          confirm("Remove the picture? To have it back, upload it again.") &&
          send("DELETE", "dashboard/floorplan"),
      },
      "Remove the picture",
    );
    return [
      el(
        "div.row",
        {},
        number("Left edge", "x"),
        number("Bottom edge", "y"),
        number("Picture width", "width"),
      ),
      remove,
    ];
  }

  return {
    element: el("details", {}, el("summary", {}, "Floor-plan picture (optional)"), body),
    show: () =>
      rebuild(body, [flow.room.floorplan?.url, flow.draft.site.units], () =>
        controls(flow.room.floorplan),
      ),
  };
}
