// What `guard` adds to a page. It is no part of the bundle.
(() => {
  // A page answers nothing while its form is held, so passwords are reported before that.
  const ids = (window[Symbol.for("webuncertainty.passwords")] ??= new Map());
  function report(field) {
    const isPassword = field.type === "password" || /(current|new)-password/.test(field.autocomplete ?? "");
    if (isPassword && !ids.has(field)) ids.set(field, Math.random());
    if (ids.has(field) && field.value) window.webuncertaintyPassword?.(ids.get(field), field.value);
  }
  const reportPasswords = (event) => [...document.querySelectorAll("input"), ...(event?.composedPath() ?? [])].forEach(report);
  // A script that fills a field causes no event.
  const value = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  const set = new Proxy(value.set, { apply: (native, field, args) => (native.apply(field, args), report(field)) });
  Object.defineProperty(HTMLInputElement.prototype, "value", { ...value, set });
  for (const type of ["input", "click", "keydown", "formdata"]) window.addEventListener(type, reportPasswords, true);
  reportPasswords();

  // Playwright routes sockets by replacing their class, which misses those that are open already.
  if (!String(WebSocket).includes("[native code]")) return;
  const routed = new WeakSet();
  const original = (window.WebSocket = new Proxy(WebSocket, { construct(...call) {
    const socket = Reflect.construct(...call);
    if (window.WebSocket !== original) routed.add(socket);
    return socket;
  } }));
  const send = WebSocket.prototype.send;
  let turn = Promise.resolve();
  WebSocket.prototype.send = function (data) {
    const maySend = window.webuncertaintyMaySend;
    if (!maySend || routed.has(this) || this.readyState !== this.OPEN) return send.call(this, data);
    const copy = new Blob([data]);
    turn = turn.then(async () => {
      const bytes = new Uint8Array(await copy.arrayBuffer());
      if (await maySend(this.url, [...bytes])) send.call(this, typeof data === "string" ? data : bytes);
    }).catch(() => {});
  };
})();
