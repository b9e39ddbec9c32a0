// Requests to the service, and telling the user how they went.

import { sentence } from "./words.js";

const TOAST_MS = 6000;
let toastTimer;

export function toast(message, tone = "plain") {
  const box = document.getElementById("toast");
  Object.assign(box, { textContent: message, hidden: false }).dataset.tone = tone;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), TOAST_MS);
}

function complaint(detail) {
  return Array.isArray(detail)
    ? detail
        .map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`.replace(/^body: Value error, /, ""))
        .join("; ")
    : detail;
}

/** A request that failed, with a message fit to show. */
export class Refusal extends Error {
  constructor(message, status = null) {
    super(message);
    this.status = status;
  }
}

/** A successful response, or a Refusal is thrown. */
async function respond(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Refusal("The service did not answer.");
  });
  if (response.ok) return response;
  if (response.status === 401) location.reload(); // the session has ended: sign in again
  const answer = await response.json().catch(() => null);
  throw new Refusal(
    sentence(complaint(answer?.detail) ?? `the service answered ${response.status}`),
    response.status,
  );
}

/** Sends a file as it is and anything else as JSON. */
export async function request(method, path, body) {
  const json = body !== undefined && !(body instanceof Blob);
  const options = json
    ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } }
    : { body };
  return (await respond(path, { method, ...options })).json();
}

/** The objects of a response that has one a line, as they arrive. */
export async function* requestLines(path, signal) {
  const reader = (await respond(path, { signal })).body
    .pipeThrough(new TextDecoderStream())
    .getReader();
  for (let rest = "", piece; !(piece = await reader.read()).done;) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** A request that the user made: a failure is shown to them. Resolves to whether it worked. */
export function act(method, path, body) {
  return request(method, path, body).then(
    () => true,
    (error) => {
      toast(error.message, "bad");
      return false;
    },
  );
}
