// The view lives in the address, so that a reload, Back and a link that is sent on all show the same.
//
// The address has the form's fields, the rows that are `open`, how many results are `shown`, the place (`at` an
// element, and `y` below its top), and the control that has the `focus`.

const PAGE = 20;
const form = byId("filters");
const fields = [...form.elements];
const all = (selector) => [...document.querySelectorAll(selector)];
const controls = () => all("a[href], summary, input, select, button");
let matches = [];
let searched = null;
let saving = null;

// Each theme stands under its topic.
for (const [number, [name, topic]] of [...names.themes.entries()].reverse()) {
  form.elements.about.querySelector(`[value="${topic}"]`).after(new Option(`\u2003${name}`, names.topics + number));
}

function currentView() {
  const place = all("#top, section[id], details[id]").findLast((each) => {
    const { top, height } = each.getBoundingClientRect();
    return height && top <= 80 && !each.parentElement.closest("details:not([open])");
  });
  const view = {
    ...Object.fromEntries(fields.map((field) => [field.name, field.value])),
    open: all("details[open]").map((row) => row.id).join(" "),
    shown: byId("results").childElementCount > PAGE ? byId("results").childElementCount : "",
    at: place?.id ?? "top",
    y: Math.round(-(place ?? byId("top")).getBoundingClientRect().top),
    focus: controls().indexOf(document.activeElement) + 1 || "",
  };
  return Object.fromEntries(Object.entries(view).filter(([, value]) => value !== ""));
}

function save() {
  clearTimeout(saving);
  saving = null;
  history.replaceState(null, "", `#${new URLSearchParams(currentView())}`);
}

// Browsers allow the address to change only about ten times a second.
const saveSoon = () => (saving ??= setTimeout(save, 120));

function go(view) {
  history.pushState(null, "", `#${new URLSearchParams(view)}`);
  show(view);
}

function show(view) {
  for (const field of fields) {
    const value = view[field.name] ?? "";
    if (/^in\d/.test(field.name) && /^-[12]$|^\d+\.\.\d+$/.test(value)) addRange(field, value);
    field.value = value;
    if (field.selectedIndex < 0) field.value = "";
  }
  const open = (view.open ?? "").split(" ");
  for (const row of all("details")) row.open = open.includes(row.id);
  list(Number(view.shown) || PAGE);
  const place = byId(view.at ?? "top") ?? byId("top");
  const y = view.y === undefined ? -document.querySelector("nav").offsetHeight - 8 : Number(view.y);
  scrollTo(0, scrollY + place.getBoundingClientRect().top + y);
  controls()[view.focus - 1]?.focus({ preventScroll: true });
}

// The form shows every condition, so it gains a choice for one such as "since 2025-Q3".
function addRange(field, value) {
  if ([...field.options].some((option) => option.value === value)) return;
  const first = parseInt(value);
  const name = ["with no date", "with a stray date"][-first - 1] ?? `since ${names.groups[field.name.slice(2)][first]}`;
  field.add(new Option(name, value), 1);
}

function list(shown) {
  const values = Object.fromEntries(fields.map((field) => [field.name, field.value]));
  const results = byId("results");
  if (searched !== (searched = JSON.stringify(values))) {
    matches = search(values);
    results.replaceChildren();
  }
  while (results.childElementCount > shown) results.lastChild.remove();
  results.append(...matches.slice(results.childElementCount, shown).map((match) => card(match, false)));
  const count = `${matches.length.toLocaleString("en")} review${matches.length === 1 ? "" : "s"}`;
  byId("status").textContent = isSample ? `${count} in this page’s sample` : count;
  byId("clear").hidden = fields.every((field) => !field.value);
  byId("more").hidden = shown >= matches.length;
}

function showAddress() {
  clearTimeout(saving);
  saving = null;
  const address = location.hash.slice(1);
  show(address.includes("=") ? Object.fromEntries(new URLSearchParams(address)) : { at: address });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  link.focus({ preventScroll: true });
  save();
  // A count starts a new search, and a link to a section keeps the search as it is.
  const { y, focus, ...view } = currentView();
  const asked = Object.fromEntries(new URLSearchParams(link.hash.slice(1)));
  const target = link.dataset.count ? { ...asked, open: view.open ?? "" } : { ...view, at: link.hash.slice(1) };
  const first = link.id === "to-search" ? form.elements.q : form.elements.about;
  go(target.at === "reviews" ? { ...target, focus: controls().indexOf(first) + 1 } : target);
});
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  // Each choice is a step that Back undoes. Typing is one step, and not one for each letter.
  const isTyping = event.target.name === "q" && JSON.parse(searched).q;
  if (!isTyping) history.pushState(null, "", location.hash);
  list(PAGE);
  isTyping ? saveSoon() : save();
});
byId("clear").addEventListener("click", () => {
  save();
  go({ open: currentView().open ?? "", at: "reviews" });
});
byId("more").addEventListener("click", () => {
  list(byId("results").childElementCount + PAGE);
  save();
});
for (const kind of ["scroll", "toggle", "focusin"]) addEventListener(kind, saveSoon, { capture: true });
addEventListener("popstate", showAddress);

// Paper cannot be clicked, so the largest topics are printed open.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("#topics > .topic").slice(0, 6).filter((topic) => !topic.open);
  for (const topic of openedForPrint) topic.open = true;
});
addEventListener("afterprint", () => {
  for (const topic of openedForPrint) topic.open = false;
});

history.scrollRestoration = "manual";
showAddress();
