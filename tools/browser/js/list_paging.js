// The control that shows a list's next page, and what the page says of the list's length.

const PRESSABLE = "a, button, input[type=submit], input[type=button], input[type=image], [role=button], [role=link]";
const NEXT = /^\W*(next|older|weiter|nächste|suivant|siguiente)\b|\bnext page\b|^[›>→]$|^下一页$|^次へ$/i;
const PREVIOUS = /^\W*(prev(ious)?|newer|zurück|précédent|anterior)\b|\bprevious page\b/i;
const PAGE_NUMBER = /^(?:(?:go to )?page )?(\d+)$/i;
const PAGE_IN_URL = /[?&/]page[=/](\d+)/i;
const BUSY = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=spinner i], [class*=skeleton i]";
const NEAR_LEVELS = 4;

const controlCaption = (node) => declaredName(node) || shownText(node) || (isField(node) ? fieldName(node) : iconName(node));
const genericCaption = (node) => controlCaption(node).toLowerCase().replace(/\d[\d.,]*/g, "#");
const pageNumberOf = (node) => Number(PAGE_NUMBER.exec(shownText(node) || controlCaption(node))?.[1] ?? NaN);
const saysOff = (node) => is(node, ":disabled, [aria-disabled=true]") || [...node.classList].some((name) => /(^|[-_])disabled$/i.test(name));
const isOff = (node) => saysOff(node) || saysOff(parentOf(node));
const leadsOn = (node) => node.getAttribute("rel") === "next" || NEXT.test(controlCaption(node)) || MORE.test(controlCaption(node));

// Returns the elements under a root that match, without those of the list's rows, which may be very many.
function besideRows(root, selector) {
  const rows = new Set(listing?.holder ? rowNodes(listing).filter((row) => holdsData(listing, row)) : []);
  const under = (node) => (rows.has(node) || SKIPPED_TAGS.has(node.tagName) ? [] : [...(is(node, selector) ? [node] : []), ...elementsIn(node).flatMap(under)]);
  return under(root).filter(isDisplayed);
}

function currentPageIn(root) {
  const marked = besideRows(root, "[aria-current=page], [aria-current=true], .active, .current, .this-page");
  return marked.map(pageNumberOf).find(Number.isInteger);
}

// Returns what another document needs to find the control again. A link to page 2 stands for 3, 4 and so on.
function describePager(control) {
  const outer = ancestry(control).slice(0, 3).at(-1);
  const numbered = Number.isInteger(pageNumberOf(control)) && !leadsOn(control);
  const number = numbered ? (currentPageIn(outer) ?? pageNumberOf(control) - 1) + 1 : null;
  return { path: pathOf(control), caption: genericCaption(control), name: controlCaption(control), linked: control.hasAttribute("href"), number };
}

// Returns the control that leads on, or null if there is none that can be pressed.
function nextControl({ path, caption, linked, number }) {
  const kept = listing?.control?.isConnected && number === null && isDisplayed(listing.control) && genericCaption(listing.control) === caption;
  const selector = CSS.escape(path[0].tag) + (number === null ? "" : `, ${PRESSABLE}`);
  const controls = kept ? [listing.control] : besideRows(document.documentElement, selector);
  // The dots that lead on, and not those before the pages that are behind.
  const after = (node) => (node.nextElementSibling ?? node.parentElement.nextElementSibling)?.textContent ?? "";
  const isGap = (node) => /^(…|\.{3})$/.test(shownText(node)) && !(parseInt(after(node)) < number);
  const tests = number === null ? [(node) => genericCaption(node) === caption] : [(node) => pageNumberOf(node) === number, leadsOn, isGap];
  for (const fits of tests) {
    const [twins, score] = closestOf(controls.filter(fits), path);
    const usable = twins.filter((node) => !isOff(node) && (!linked || node.hasAttribute("href") || node.localName !== "a"));
    const near = (node) => (listing?.holder ? levelsApart(listing.holder, node) : 0);
    const [control] = usable.filter((node) => near(node) === Math.min(...twins.map(near)));
    if (score > 0.6 && control) return listing ? (listing.control = control) : control;
    if (score > 0.6 && fits !== tests[0]) break;
  }
  return null;
}

// Returns what stands around the list: its words from the inside out, and what its controls say of other pages.
function aroundList() {
  const around = { texts: [], words: [], onward: "", earlier: false, busy: false, page: null };
  if (!listing || !attach(listing)) return around;
  const root = ancestry(listing.holder).slice(0, NEAR_LEVELS + 1).findLast((node) => node !== document.documentElement);
  const nodes = besideRows(root, "*").sort((one, other) => levelsApart(listing.holder, one) - levelsApart(listing.holder, other));
  const groups = new Set(rowNodes(listing).filter((row) => holdsData(listing, row)).map(parentOf));
  const worded = nodes.filter((node) => !contains(node, listing.holder) && !groups.has(node) && node.textContent.length < 300);
  const controls = nodes.filter((node) => is(node, PRESSABLE) && !isOff(node) && (node.localName !== "a" || node.hasAttribute("href")));
  const elsewhere = (node) => linkOf(node) && node.href !== location.href;
  around.texts = [...new Set(worded.filter((node) => /\d/.test(node.textContent)).slice(0, 200).map(shownText))];
  const said = nodes.flatMap((node) => [...childrenOf(node)].filter((child) => child.nodeType === Node.TEXT_NODE && !node.closest(PRESSABLE)));
  around.words = [...new Set(said.slice(0, 2000).map((text) => squeeze(text.data.replace(/\P{L}+/gu, " "))))].filter(Boolean);
  // Where a pager says "1 of 1" in any words, a control that is no nearer leads on through something else, such as dates.
  const single = worded.find((node) => /^\D*1\D+1\D*$/.test(shownText(node)) && shownText(node).length < 30 && !/1[.,:]1/.test(shownText(node)));
  const isOfList = (node) => !single || node.rel === "next" || levelsApart(listing.holder, node) < levelsApart(listing.holder, single);
  around.page = currentPageIn(root) ?? null;
  // A number, on the control or in its address, shows a next page in any language.
  const numbersOf = (node) => (elsewhere(node) ? [pageNumberOf(node), Number(PAGE_IN_URL.exec(node.href)?.[1])] : around.page ? [pageNumberOf(node)] : []);
  const own = controls.filter(isOfList);
  const onward = own.find(leadsOn) ?? own.find((node) => numbersOf(node).includes((around.page ?? 1) + 1));
  around.onward = onward ? controlCaption(onward) : "";
  const leadsBack = (node) => elsewhere(node) && (node.rel === "prev" || PREVIOUS.test(controlCaption(node)));
  around.earlier = around.page !== 1 && controls.some((node) => leadsBack(node) || pageNumberOf(node) + 1 === around.page);
  around.busy = nodes.some((node) => is(node, BUSY)) || worded.some((node) => LOADING.test(node.textContent));
  return around;
}
