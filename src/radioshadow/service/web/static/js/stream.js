// A server-sent stream that reconnects for ever and says when it has gone quiet.

const QUIET_MS = 5000; // the service speaks at least once a second
const RETRY_MS = 1500;

/** Calls `onmessage(object)` and `onlost()`. Returns a function that stops listening. */
export function listen(url, onmessage, onlost) {
  let source, timer;

  function after(delay, action) {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  }

  function close() {
    clearTimeout(timer);
    source?.close();
  }

  function lose() {
    close();
    onlost();
    after(RETRY_MS, open);
  }

  // A browser allows six connections to a host, so tabs that nobody sees give theirs up.
  function open() {
    close();
    if (document.hidden) return;
    source = new EventSource(url);
    source.onerror = lose;
    source.onmessage = (event) => {
      after(QUIET_MS, lose);
      onmessage(JSON.parse(event.data));
    };
    after(QUIET_MS, lose);
  }

  document.addEventListener("visibilitychange", open);
  open();
  return () => {
    document.removeEventListener("visibilitychange", open);
    close();
  };
}
