// Takes back what an action has stored in the browser, so that a write which was not sent cannot go with a later one.

const MOST_RECORDS = 5000; // A larger store would take too long to copy before each action.
let noted = null;
let sealed = false; // The page still has the change in its memory, and may store it again.

const requested = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

async function eachStore(mode, visit) {
  for (const { name } of await indexedDB.databases()) {
    const database = await requested(indexedDB.open(name));
    try {
      for (const store of database.objectStoreNames) await visit(toJson([name, store]), database.transaction(store, mode).objectStore(store));
    } finally {
      database.close();
    }
  }
}

async function recordsIn(store) {
  if ((await requested(store.count())) > MOST_RECORDS) return null;
  return Promise.all([requested(store.getAllKeys()), requested(store.getAll())]);
}

async function noteStorage() {
  [noted, sealed] = [null, false];
  noted = { areas: [localStorage, sessionStorage].map((area) => [area, new Map(Object.entries(area))]), cookies: new Map(), stores: null };
  const stores = new Map();
  await eachStore("readonly", async (name, store) => stores.set(name, await recordsIn(store)));
  noted.stores = stores;
}

// For each cookie that a script sets, the assignment that undoes that is noted.
const cookie = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
Object.defineProperty(Document.prototype, "cookie", { ...cookie, set: new Proxy(cookie.set, { apply(set, owner, [text]) {
  const [pair, ...attributes] = String(text).split(";");
  const name = pair.split("=")[0].trim();
  const before = noted && cookie.get.call(owner).split("; ").find((each) => each.startsWith(`${name}=`));
  const lasting = attributes.filter((each) => (before && pair.trim() !== `${name}=`) || /^\s*(path|domain|secure)/i.test(each));
  if (noted && !noted.cookies.has(name)) noted.cookies.set(name, [before ?? `${name}=; max-age=0`, ...lasting].join(";"));
  if (!sealed) set.call(owner, text);
} }) });
wrap(window.IDBDatabase?.prototype, "transaction", (open, database, args) => open.apply(database, sealed ? [args[0]] : args));

// `spent` are tokens that have been sent. An item that has replaced one is kept, since the old one would end the session.
function restoreItems(spent) {
  let changed = false;
  for (const [area, items] of noted.areas) {
    for (const name of new Set([...items.keys(), ...Object.keys(area)])) {
      const [then, now] = [items.get(name) ?? null, area.getItem(name)];
      if (then === now || spent.some((token) => then?.includes(token) && now && !now.includes(token))) continue;
      changed = true;
      if (then === null) area.removeItem(name);
      else area.setItem(name, then);
    }
  }
  return changed;
}

// Returns whether anything had to be taken back.
async function restoreStorage(spent) {
  if (!noted) return false;
  let changed = restoreItems(spent) || noted.cookies.size > 0;
  for (const text of noted.cookies.values()) cookie.set.call(document, text);
  if (noted.stores) await eachStore("readwrite", async (name, store) => {
    const then = noted.stores.has(name) ? noted.stores.get(name) : [[], []];
    if (!then || toJson(then) === toJson(await recordsIn(store))) return;
    changed = true;
    const [keys, values] = then;
    const work = [store.clear(), ...values.map((value, at) => (store.keyPath === null ? store.put(value, keys[at]) : store.put(value)))];
    await Promise.all(work.map(requested));
  });
  sealed = true;
  for (const type of ["pagehide", "visibilitychange", "unload"]) listen.call(window, type, () => sealed && restoreItems(spent));
  return changed;
}

// Nothing cancels a Background Sync but the end of its service worker, which the next load of the page registers again.
async function cancelSync() {
  for (const registration of (await navigator.serviceWorker?.getRegistrations()) ?? []) {
    if ((await registration.sync?.getTags())?.length) await registration.unregister();
  }
}
