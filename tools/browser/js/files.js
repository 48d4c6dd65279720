// The File System Access pickers, whose dialogs nobody could answer, become a file chooser and a download.

// Returns a handle to a file in memory. Each time that the page has finished writing to it, it is downloaded.
function handleOf(file) {
  const granted = async () => "granted";
  async function createWritable({ keepExistingData } = {}) {
    let [content, place] = [keepExistingData ? file : new Blob(), 0];
    const upTo = (size) => [content.slice(0, size), new Uint8Array(Math.max(size - content.size, 0))];
    const write = (given) => {
      const { type, data, position, size } = given instanceof Blob || !given.type ? { type: "write", data: given } : given;
      place = type === "truncate" ? Math.min(place, size) : (position ?? place);
      const part = new Blob(type === "write" ? [data] : []);
      if (type !== "seek") content = new Blob(type === "write" ? [...upTo(place), part, content.slice(place + part.size)] : upTo(size));
      place += part.size;
    };
    const close = () => {
      file = new File([content], file.name, { type: file.type });
      Object.assign(document.createElement("a"), { href: objectUrl(file), download: file.name }).click();
    };
    const stream = new WritableStream({ write, close });
    const send = async (command) => {
      const writer = stream.getWriter();
      const written = writer.write(command);
      writer.releaseLock();
      await written;
    };
    return Object.assign(stream, { write: send, seek: (position) => send({ type: "seek", position }), truncate: (size) => send({ type: "truncate", size }) });
  }
  return { kind: "file", name: file.name, getFile: async () => file, createWritable, queryPermission: granted, requestPermission: granted };
}

const endingsOf = (options) => (options?.types ?? []).flatMap(({ accept }) => Object.values(accept ?? {}).flat());

wrap(window, "showSaveFilePicker", async (_, __, [options]) =>
  handleOf(new File([], options?.suggestedName || `download${endingsOf(options)[0] ?? ""}`, { type: "application/octet-stream" })),
);

wrap(window, "showOpenFilePicker", (_, __, [options]) => {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: Boolean(options?.multiple) });
  return new Promise((resolve) => {
    input.onchange = () => resolve(Array.from(input.files, handleOf));
    input.click();
  });
});

// A page accepts a drop by cancelling `dragover`. The browser would open a file that is dropped anywhere else.
let lastDragOver = null;
listen.call(window, "dragover", (event) => (lastDragOver = event), true);
listen.call(window, "drop", (event) => event.dataTransfer?.files.length && event.target.type !== "file" && event.preventDefault());

function acceptsDrop() {
  const accepted = Boolean(lastDragOver?.defaultPrevented);
  lastDragOver = null;
  return accepted;
}

const takesOnlyDrops = (target) => impliedRole(target, getComputedStyle(target), "") === "dropzone" && !declaredRole(target) && !target.querySelector("input, button, a, label");
