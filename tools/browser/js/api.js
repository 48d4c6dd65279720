// What Python may call.

const currentDocument = () => documentToken;
const storage = (kind) => [location.origin, Object.entries(window[kind])];

const api = {
  aim, begin, changed, currentDocument, describe, element, find, findByScrolling, holdersOf, observe, passwords,
  putBack, quiet, scrollBack, scrollPane, storage, takeRejections, toJson,
};
Object.defineProperty(window, Symbol.for("webuncertainty"), { value: Object.freeze(api) });
