// Whether an application that builds its page by script has yet to show it.

const LOADING = /^\s*(loading|please wait)[\s.…]*$/i;
let hasShown = false;
let builtByScript = false;

function hasVisibleText(fits) {
  const texts = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
  for (let node; (node = texts.nextNode()); ) {
    if (fits(node) && node.parentElement && isVisible(node.parentElement)) return true;
  }
  return false;
}

// Whether the document shows no more than its empty root, or a word that it is loading.
function isBlank() {
  const says = (text) => text.trim() && !LOADING.test(text);
  hasShown ||= hasVisibleText((node) => says(node.data));
  if (hasShown || !document.documentElement) return !hasShown;
  const { items } = new Walk({ ...EVERYWHERE, top: 0, bottom: innerHeight });
  hasShown = items.some((item) => item.frame || item.gap || (item.node ? declaredRole(item.node) || says(shownText(item.node)) : says(item.text)));
  return !hasShown;
}

// A script that runs as the page is parsed has run by now, and a deferred one has not.
listen.call(document, "readystatechange", () => (builtByScript = window === window.top && isBlank()), { once: true });

const saysLoading = () => hasVisibleText((node) => LOADING.test(node.data) && node.parentElement.getBoundingClientRect().top < innerHeight);
const isUnbuilt = () => isBlank() || (builtByScript && epoch === 0 && saysLoading());

function showsProgress() {
  const turning = document.getAnimations().filter((each) => each.playState === "running" && each.effect?.getTiming().iterations === Infinity);
  const marked = document.querySelectorAll("[aria-busy=true], progress:indeterminate, [role=progressbar]:not([aria-valuenow])");
  return [...marked, ...turning.map((each) => each.effect.target)].some((node) => node && isShown(node));
}

const startingState = () => ({ unbuilt: isUnbuilt(), progress: showsProgress(), untouched: epoch === 0 });
