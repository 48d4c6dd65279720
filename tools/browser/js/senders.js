// Guards the ways of sending that the gate would see too late, or not at all.

// What is handed to a worker or to the browser shows up as a request only later. A timer makes the action wait.
function awaitHandOver(milliseconds) {
  if (acting && !isBystander()) window.setTimeout(() => {}, milliseconds);
}
watchCalls(window.Worker?.prototype, "postMessage", () => awaitHandOver(400));
watchCalls(window.ServiceWorker?.prototype, "postMessage", () => awaitHandOver(400));
watchCalls(Navigator.prototype, "sendBeacon", () => awaitHandOver(150));
listen.call(window, "click", (event) => event.composedPath().some((node) => node.ping) && awaitHandOver(150), true);

// A page that these rules fetch ahead is loaded without the gate seeing it. Only a browser that we launch has that off.
const RULES = "script[type=speculationrules i]";
const ruleRemover = new MutationObserver((records) => {
  for (const added of records.flatMap((record) => [...record.addedNodes])) {
    if (added.matches?.(RULES)) added.remove();
    else if (added.firstElementChild) added.querySelectorAll(RULES).forEach((script) => script.remove());
  }
});
const removeRulesIn = (root) => ruleRemover.observe(root, { childList: true, subtree: true });
removeRulesIn(document);

// Nothing can pause these. Pages test for them, and fall back on a WebSocket or on `fetch`.
delete window.WebSocketStream;
delete window.WebTransport;
wrap(window.RTCDataChannel?.prototype, "send", () => {
  throw new DOMException("This browser sends nothing over a data channel", "InvalidStateError");
});
delete window.BackgroundFetchManager?.prototype.fetch;
delete window.BackgroundFetchManager;
delete window.ServiceWorkerRegistration?.prototype.backgroundFetch;

// A worker's socket cannot be paused either. A script from a server is refused one by a header; this is for the rest.
const NO_SOCKETS = `delete self.WebSocket; delete self.WebSocketStream; delete self.WebTransport;
  if (self.Worker) self.Worker = new Proxy(Worker, { construct(native, args, subclass) {
    if (/^\\s*(blob|data):/i.test(args[0])) throw new DOMException("This worker may not start another", "SecurityError");
    return Reflect.construct(native, args, subclass);
  } });`.replaceAll("\n", "");
const script = (text) => `data:text/javascript,${encodeURIComponent(text)}`;
const objectUrl = URL.createObjectURL.bind(URL);
const blobs = new Map();
const revokeUrl = URL.revokeObjectURL.bind(URL);
watchCalls(URL, "createObjectURL", ([blob], url) => blob instanceof Blob && blobs.set(url, { blob }));
watchCalls(URL, "revokeObjectURL", ([url]) => {
  const guarded = blobs.get(String(url))?.guarded;
  blobs.delete(String(url));
  if (guarded) revokeUrl(guarded);
});

function withoutSockets(source, options) {
  const url = String(source);
  const known = blobs.get(url);
  // A module's imports run before its first line.
  const isModule = options?.type === "module";
  const guard = isModule ? `import ${toJson(script(NO_SOCKETS))};` : NO_SOCKETS;
  if (known) return (known.guarded ??= objectUrl(new Blob([guard, known.blob], { type: "text/javascript" })));
  if (!url.startsWith("data:")) return source;
  return script(guard + (isModule ? `import ${toJson(url)};` : `importScripts(${toJson(url)});`));
}

for (const name of ["Worker", "SharedWorker"].filter((each) => window[each])) {
  window[name] = new Proxy(window[name], {
    construct(native, [source, ...rest], subclass) {
      const worker = Reflect.construct(native, [withoutSockets(source, rest[0]), ...rest], subclass);
      awaitHandOver(400);
      watchCalls(worker.port, "postMessage", () => awaitHandOver(400));
      return worker;
    },
  });
}
