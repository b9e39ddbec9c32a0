// Step 3: name parts of the floor.

import { checkbox, el, rebuild } from "../dom.js";
import { Editor, removeButton } from "./editor.js";

export function zonesStep(flow) {
  const editor = new Editor(flow, { pins, onshow });
  const list = el("ul.entries");

  // Neighbours share corners, so those of the zone last touched in the list lie on top.
  function pins() {
    editor.fixedNodes();
    editor.site.zones.forEach(({ name, polygon }, zone) =>
      polygon.forEach((corner, index) =>
        editor
          .corner(
            `Move corner ${index + 1} of ${name}`,
            corner,
            (site, point) => (site.zones[zone].polygon[index] = point),
          )
          .classList.toggle("chosen", zone === editor.selected),
      ),
    );
  }

  function add(polygon) {
    const { zones } = editor.site;
    let number = zones.length + 1;
    while (zones.some(({ name }) => name === `Zone ${number}`)) number++;
    editor.edit((site) => site.zones.push({ name: `Zone ${number}`, polygon, ignore: false }));
    const name = list.querySelector("li:last-child input");
    name.focus();
    name.select();
  }

  function entry(zone, index) {
    const name = el("input", {
      type: "text",
      value: zone.name,
      required: true,
      maxlength: 64,
      "aria-label": "Zone name",
      oninput: () => editor.edit((site) => (site.zones[index].name = name.value), name),
      onfocus: () => editor.change(() => (editor.selected = index)),
    });
    const ignore = checkbox("Ignore", zone.ignore, (on) =>
      editor.edit((site) => (site.zones[index].ignore = on)),
    );
    const remove = removeButton(zone.name, () =>
      editor.edit((site) => site.zones.splice(index, 1)),
    );
    editor.bind(name, (site) => site.zones[index].name);
    editor.bind(ignore.control, (site) => site.zones[index].ignore, "checked");
    editor.bind(ignore.control.parentNode, (site) => `Ignore ${site.zones[index].name}`, "title");
    editor.bind(remove, (site) => `Remove ${site.zones[index].name}`, "ariaLabel");
    return el("li", {}, name, ignore, remove);
  }

  function onshow() {
    const { zones } = editor.site;
    rebuild(list, zones.length, () => zones.map(entry));
  }

  const draw = () => editor.startSketch("zone", "Tap each corner in turn.", [3, 256], add);
  return editor.layOut(
    "Draw zones",
    "Optional. Each zone has its own state, here and in Home Assistant. One may lie inside another, as a bed does in its bedroom. Ignore a small zone round a fan or a printer.",
    [list, el("button", { onclick: draw }, "Draw a zone")],
    "calibration",
  );
}
