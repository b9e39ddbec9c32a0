// A server-sent stream that reconnects for ever and says when it has gone quiet.

const QUIET_MS = 5000; // the service speaks at least once a second
const RETRY_MS = 1500;
const MOST_LAG_MS = 2000;

/** Calls `onmessage(object)` and `onlost()`. Returns a function that stops listening. */
export function listen(url, onmessage, onlost) {
  let source, timer, drawing;

  function after(delay, action) {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  }

  function close() {
    clearTimeout(timer);
    cancelAnimationFrame(drawing);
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
    let quickest = Infinity;
    source.onmessage = (event) => {
      const message = JSON.parse(event.data);
      const delay = performance.now() - 1000 * message.sent;
      quickest = Math.min(quickest, delay);
      // On a slow link the past queues up. It must not pass for the present, so start afresh.
      if (delay - quickest > MOST_LAG_MS) return open();
      after(QUIET_MS, lose);
      // Only the newest message is drawn, so a slow device skips frames instead of falling behind.
      cancelAnimationFrame(drawing);
      drawing = requestAnimationFrame(() => onmessage(message));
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
