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
  return Array.isArray(detail) ? detail.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`).join("; ") : detail;
}

/** Sends a file as it is and anything else as JSON. Throws an Error fit to show. */
export async function request(method, path, body) {
  const json = body !== undefined && !(body instanceof Blob);
  const options = json ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(path, { method, ...options }).catch(() => {
    throw new Error("The service did not answer.");
  });
  if (response.status === 401) location.reload(); // the token has changed: sign in again
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Error(sentence(complaint(answer?.detail) ?? `the service answered ${response.status}`));
  return answer;
}

/** A request that the user made: a failure is shown to them. Resolves to whether it worked. */
export function act(method, path, body) {
  return request(method, path, body).then(
    () => true,
    (error) => (toast(error.message, "bad"), false),
  );
}
