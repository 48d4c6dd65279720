// A PDF that a script has made reaches the viewer with no request, so it is taken from the page that made it.

const MOST_KEPT_PDFS = 5;
// The blobs are kept because a page usually revokes the URL as soon as it has opened it.
const pdfBlobs = new Map();

watchCalls(URL, "createObjectURL", ([blob], url) => {
  if (/^application\/pdf/.test(blob.type)) pdfBlobs.set(url, blob);
  if (pdfBlobs.size > MOST_KEPT_PDFS) pdfBlobs.delete(pdfBlobs.keys().next().value);
});

// A blob goes with the page that made it, so that page stays and the PDF gets a tab of its own.
listen.call(window.navigation, "navigate", (event) => {
  const { url } = event.destination;
  if (event.downloadRequest === null && pdfBlobs.has(url.split("#")[0]) && window.open(url)) event.preventDefault();
});

let pdfReplaced = false;
const showsPdf = () => document.contentType === "application/pdf" && !pdfReplaced;

// Returns the name and the base64 content of a PDF that this document has made, or null.
async function pdfAt(url) {
  const blob = pdfBlobs.get(url);
  if (!blob) return null;
  const reader = new FileReader();
  await new Promise((resolve) => ((reader.onloadend = resolve), reader.readAsDataURL(blob)));
  return [blob.name ?? "", reader.result.slice(reader.result.indexOf(",") + 1)];
}

function showInPlaceOfPdf(text) {
  const [body, holder] = ["body", "pre"].map((tag) => document.createElement(tag));
  Object.assign(holder, { textContent: text, style: "white-space: pre-wrap" });
  body.append(holder);
  document.documentElement.replaceChildren(body);
  document.documentElement.removeAttribute("style");
  pdfReplaced = true;
}
