// What the numbers mean, in plain words.

export const TIMEZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const count = (n, one, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(1)}`.replace("-", "−");
export const clock = (time) =>
  new Date(time * 1000).toLocaleTimeString([], { timeStyle: "medium" });
export const day = (time) => new Date(time * 1000).toLocaleDateString([], { dateStyle: "full" });
export const dateAndTime = (time) =>
  new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
/** The time of day if it was today, or else the date. */
export const recently = (time) =>
  day(time) === day(Date.now() / 1000)
    ? clock(time)
    : new Date(time * 1000).toLocaleDateString([], { dateStyle: "medium" });

export function coverageWords(coverage) {
  if (!coverage) return "";
  const rest = coverage.share < 0.995 ? " Someone on the hatched part may go unseen." : "";
  return `Links watch ${percent(coverage.share)} of the floor.${rest}`;
}

export const sentence = (text) =>
  text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
