// What the page's style sheets say: whose :hover shows something, what is given a hand for a cursor, and which classes are only for looks.

const PICTURE = /url\(|content:|background-position|mask|^--[\w-]+: ["']/;
let styleRules = { sheets: -1 };

function readStyles() {
  if (styleRules.sheets === document.styleSheets.length) return styleRules;
  const [triggers, pointing, settings] = [new Set(), new Set(["a", "[style*=pointer]"]), new Map()];
  const scan = (rules, parent = "&") => {
    for (const rule of rules) {
      const selector = rule.selectorText?.replaceAll("&", parent) ?? "";
      if (rule.cssRules?.length) scan(rule.cssRules, selector ? `:is(${selector})` : parent);
      const [, name] = /^\.([\w-]+)(::before|::after)?$/.exec(selector) ?? [];
      if (name) (settings.get(name) ?? settings.set(name, []).get(name)).push(rule.style);
      if (rule.style?.cursor === "pointer" && /^[^*:]+$/.test(selector)) pointing.add(selector);
      if (!selector.includes(":hover") || !(rule.style.display || rule.style.visibility || rule.style.opacity === "1")) continue;
      for (const [, trigger] of selector.matchAll(/([^,]+?):hover[\s>+~]+[^,\s]/g)) {
        if (CSS.supports(`selector(${trigger})`)) triggers.add(trigger);
      }
    }
  };
  for (const sheet of document.styleSheets) {
    try {
      scan(sheet.cssRules);
    } catch {
      // Another origin's sheet cannot be read.
    }
  }
  return (styleRules = { sheets: document.styleSheets.length, hover: [...triggers].join(","), pointing: [...pointing].join(","), settings });
}

const declarationsOf = (name) => (readStyles().settings.get(name) ?? []).flatMap((style) => style.cssText.split(/; ?/).filter(Boolean));
const drawsPicture = (name) => declarationsOf(name).some((each) => PICTURE.test(each) && !/^(justify|align|place)-/.test(each));

// Whether the name is made of CSS's own words, as `flex`, `cursor-pointer` and `text-white` are.
function spellsCss(name) {
  const [, first, rest, last] = /^(\w+)-((?:.*-)?(\w+))$/.exec(name) ?? [];
  const pairs = [["display", name], ["position", name], [first, rest], ["align-items", last], ["color", last]];
  return pairs.some(([property, value]) => value && CSS.supports(property, value));
}

// A utility class has a variant, a value or a step of a scale in its name, or a rule that sets next to nothing.
function signsOfUtility(name) {
  const set = declarationsOf(name).filter((each) => !each.startsWith("--")).length;
  const weakSigns = [/-[\d.]+$/.test(name), set ? set <= 2 : spellsCss(name)].filter(Boolean).length;
  return drawsPicture(name) ? 0 : weakSigns + (/[:[/!]|^-?[a-z]{1,2}-\d/.test(name) ? 2 : 0);
}

// Returns the classes that may say what an element is. Where utilities style it, only one that draws its picture does.
function namingClasses(node) {
  const names = writtenClasses(node);
  return names.reduce((signs, name) => signs + signsOfUtility(name), 0) >= 2 ? names.filter(drawsPicture) : names;
}
