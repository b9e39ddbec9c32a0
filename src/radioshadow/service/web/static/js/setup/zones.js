// Step 2: name parts of the floor.

import { el, icon, note } from "../dom.js";
import { Floor } from "../floor/floor.js";
import { movable, nodePin, onFloorClick } from "../floor/pins.js";
import { count } from "../words.js";

export function zonesStep(flow) {
  const { site } = flow.draft;
  const plan = flow.room.floorplan;
  const bounds = flow.draft.boundsWith(plan);
  const floor = new Floor("Floor");
  const [list, actions] = [el("ul.entries"), el("div.stack.tight")];
  const cursor = el("button.pin.cursor", {
    "aria-label": "Next corner. Arrow keys move it, Enter puts it down.",
  });
  let sketch = null; // the zone being drawn; it joins the site once it has three corners
  let cursorAt = [
    Math.round((bounds.left + bounds.right) / 2),
    Math.round((bounds.bottom + bounds.top) / 2),
  ];

  const outline = () =>
    floor.draw({ ...site, zones: [...site.zones, ...(sketch ? [sketch] : [])] }, plan, { bounds });

  function showFloor() {
    for (const pin of floor.pins.keys()) if (pin !== cursor || !sketch) floor.remove(pin);
    outline();
    floor.element.classList.toggle("pointable", Boolean(sketch));
    for (const node of site.nodes) nodePin(floor, node, "unjudged", "span");
    for (const zone of sketch ? [sketch] : site.zones) {
      zone.polygon.forEach((corner, index) => {
        const pin = el("button.pin.corner", {
          "aria-label": `Move corner ${index + 1} of ${zone.name}`,
        });
        floor.put(
          movable(floor, pin, (point) => {
            zone.polygon[index] = point;
            outline();
          }),
          corner,
        );
      });
    }
    if (sketch) floor.put(cursor, cursorAt);
  }

  function addCorner(point) {
    if (!sketch || sketch.polygon.some((corner) => `${corner}` === `${point}`)) return;
    sketch.polygon.push(point);
    show();
  }

  function begin() {
    let number = site.zones.length + 1;
    while (site.zones.some(({ name }) => name === `Zone ${number}`)) number++;
    sketch = { name: `Zone ${number}`, polygon: [] };
    show();
    cursor.focus();
  }

  function end(keep) {
    if (keep) site.zones.push(sketch);
    sketch = null;
    show();
    const name = keep && list.querySelector("li:last-child input");
    (name || actions.querySelector("button")).focus();
    name?.select?.();
  }

  function entry(zone) {
    const name = el("input", {
      type: "text",
      value: zone.name,
      maxlength: 64,
      "aria-label": "Zone name",
      oninput: () => {
        zone.name = name.value;
        showFloor();
      },
    });
    const remove = () => {
      site.zones.splice(site.zones.indexOf(zone), 1);
      end(false);
    };
    return el(
      "li",
      {},
      name,
      el(
        "button.quiet.small",
        { "aria-label": `Remove ${zone.name}`, onclick: remove },
        icon("close"),
      ),
    );
  }

  function show() {
    showFloor();
    list.replaceChildren(...site.zones.map(entry));
    if (!sketch)
      return actions.replaceChildren(
        el("button", { onclick: begin }, "Draw a zone"),
        el("button.primary", { onclick: () => flow.open("calibration") }, "Save and continue"),
      );
    const corners = sketch.polygon.length;
    actions.replaceChildren(
      note(
        "accent",
        `Tap each corner in turn, or move the cross with the arrow keys and press Enter. ${count(corners, "corner")} so far.`,
      ),
      el("button.primary", { disabled: corners < 3, onclick: () => end(true) }, "Finish the zone"),
      el("button", { onclick: () => end(false) }, "Cancel"),
    );
  }

  movable(floor, cursor, (point) => (cursorAt = point)).addEventListener("click", () =>
    addCorner(cursorAt),
  );
  onFloorClick(floor, addCorner);
  show();
  const intro = el(
    "div",
    {},
    el("h2", {}, "Draw zones"),
    el(
      "p.hint",
      {},
      "Optional. A zone’s name appears in alerts, and Home Assistant gets an occupancy sensor for each.",
    ),
  );
  const onkeydown = (event) => event.key === "Escape" && sketch && end(false);
  return {
    element: el(
      "div.split",
      { onkeydown },
      el("div.card", {}, floor.element),
      el("div.card", {}, intro, list, actions),
    ),
  };
}
