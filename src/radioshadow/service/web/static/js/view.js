// One frame as the service sends it, unpacked.

const MISSING = -128;

export function bytes(base64) {
  const text = atob(base64);
  const unpacked = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) unpacked[i] = text.charCodeAt(i);
  return unpacked;
}

export class View {
  constructor(sent) {
    this.fix = sent.fix;
    this.silent = sent.silent;
    this.trust = sent.trust;
    this.size = sent.trust.length;
    this.heat = bytes(sent.heat);
    this.rss = new Int8Array(bytes(sent.rss).buffer);
    this.halfDecibels = new Int8Array(bytes(sent.change).buffer);
    this.ignored = bytes(sent.ignored);
  }

  /** What node number `rx` says of node number `tx`; `rss` and `change` are null when missing. */
  link(rx, tx) {
    const at = rx * this.size + tx;
    return {
      rss: this.rss[at] === MISSING ? null : this.rss[at],
      change: this.halfDecibels[at] === MISSING ? null : this.halfDecibels[at] / 2,
      ignored: this.ignored[at] > 0,
    };
  }
}

/** A zone's own state, which is `intrusion` when it is occupied and `guarded(name)`. */
export function zoneState(fix, name, guarded) {
  const state = fix?.people.some(({ zone }) => zone === name) ? "occupied" : fix?.zones[name];
  return state === "occupied" && guarded(name) ? "intrusion" : state;
}
