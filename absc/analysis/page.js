// The search, and the way from each count to its reviews. Users' text enters the page only as text nodes.
//
// A review is [row, text, groups, opinions, reason]. It has a group for each breakdown, and a reason only if
// it has no opinion. An opinion is [topic, sentiment, terms, aspect, ...words], where the aspect and the words
// are [start, end] in code points.
"use strict";

const SENTIMENTS = ["negative", "positive", "neutral"];
const SIGNS = "▼▲●";
const PAGE = 20;
const LONG_TEXT = 600;
const MARGIN = 160;

const byId = (id) => document.getElementById(id);
const { isSample, names, reviews } = JSON.parse(byId("data").textContent);
const form = byId("filters");
const fields = form.elements;
reviews.sort((a, b) => a[0] - b[0]);

let lowerCase = null; // Each review's text, made at the first search.
let link = {}; // What a clicked count asks for that the form cannot show.
let origin = null;
let matches = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const chosen = (field) => (field.value === "" ? null : Number(field.value));

function opinionFilter() {
  const topic = chosen(fields.topic);
  const sentiment = chosen(fields.sentiment);
  const term = link.term ?? null;
  if (topic === null && sentiment === null) return null;
  return (opinion) =>
    (topic === null || opinion[0] === topic) &&
    (sentiment === null || opinion[1] === sentiment) &&
    (term === null || opinion[2].includes(term));
}

function search() {
  const fits = opinionFilter();
  const words = fields.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length) lowerCase ??= reviews.map((review) => review[1].toLowerCase());
  const ranges = names.groups.map((_, at) => {
    const group = chosen(fields[`group-${at}`]);
    return group === null ? link.ranges?.[at] : [group, group];
  });
  matches = reviews.filter(
    ([, , groups, opinions, reason], at) =>
      (link.reason ? reason === link.reason : !reason || reason === "no aspect") &&
      ranges.every((range, which) => !range || (range[0] <= groups[which] && groups[which] <= range[1])) &&
      (!fits || opinions.some(fits)) &&
      words.every((word) => lowerCase[at].includes(word)),
  );
  byId("status").textContent = describeMatches();
  byId("clear").hidden = !link.label && [...fields].every((field) => field.value === "");
  byId("back").hidden = !origin;
  byId("results").replaceChildren();
  showMore();
}

function describeMatches() {
  const found = matches.length.toLocaleString("en");
  const label = link.label ? ` ${link.label}` : "";
  if (link.count > matches.length) {
    return `${found} of the ${link.count.toLocaleString("en")} reviews${label}. This page holds only a sample.`;
  }
  const sample = isSample && link.count === undefined ? " in this page’s sample" : "";
  return `${found} review${matches.length === 1 ? "" : "s"}${label}${sample}`;
}

function showMore() {
  const results = byId("results");
  const shown = results.childElementCount;
  results.append(...matches.slice(shown, shown + PAGE).map((review) => card(review, false)));
  byId("more").hidden = results.childElementCount >= matches.length;
}

// A review with the opinions that were asked for marked. Of a long one, the part around the first of them.
function card(review, isWhole) {
  const [row, text, groups, opinions] = review;
  const marked = opinions.filter(opinionFilter() ?? (() => true));
  const letters = Array.from(text);
  let [start, end] = [0, letters.length];
  if (!isWhole && end > LONG_TEXT) {
    const [word] = fields.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const span = opinionFilter() && marked[0].slice(3).find((each) => each.length);
    const focus = word ? Array.from(text.slice(0, text.toLowerCase().indexOf(word))).length : (span?.[0] ?? 0);
    start = Math.max(0, Math.min(focus - MARGIN, end - LONG_TEXT));
    end = start + LONG_TEXT;
  }
  const body = element("p", "text", ...highlight(letters, marked, start, end));
  body.dir = "auto";
  const place = groups.flatMap((group, at) => names.groups[at][group] ?? []);
  const footer = element("p", "tags", element("small", "", [...place, `row ${row}`].join(" · ")));
  const tags = new Map(marked.map(([topic, sentiment]) => [`${SIGNS[sentiment]} ${names.topics[topic]}`, sentiment]));
  for (const [name, sentiment] of tags) {
    footer.append(Object.assign(element("span", SENTIMENTS[sentiment], name), { title: SENTIMENTS[sentiment] }));
  }
  const article = element("article", "", body, footer);
  if (end - start < letters.length) {
    const expand = element("button", "", "Read all");
    expand.addEventListener("click", () => article.replaceWith(card(review, true)));
    if (start) body.prepend("…");
    body.append(end < letters.length ? "… " : " ", expand);
  }
  return article;
}

function highlight(letters, opinions, start, end) {
  const kinds = new Array(letters.length).fill("");
  for (const [, sentiment, , , ...words] of opinions) {
    for (const span of words) kinds.fill(`opinion ${SENTIMENTS[sentiment]}`, ...span);
  }
  for (const [, sentiment, , aspect] of opinions) {
    if (aspect.length) kinds.fill(`aspect ${SENTIMENTS[sentiment]}`, ...aspect);
  }
  const nodes = [];
  for (let first = start, at = start + 1; at <= end; at++) {
    if (at < end && kinds[at] === kinds[first]) continue;
    const piece = letters.slice(first, at).join("");
    nodes.push(kinds[first] ? element("mark", kinds[first], piece) : piece);
    first = at;
  }
  return nodes;
}

function follow(anchor) {
  const { count, topic, sentiment, groups, term, reason } = anchor.dataset;
  form.reset();
  fields.topic.value = topic ?? "";
  fields.sentiment.value = sentiment ?? "";
  link = { count: Number(count) };
  if (term) Object.assign(link, { term: Number(term), label: `with “${anchor.firstChild.textContent}”` });
  if (reason) Object.assign(link, { reason, label: reason === "no aspect" ? "with no opinion" : `skipped for ${reason}` });
  if (groups) {
    const [at, first, last] = groups.split(",").map(Number);
    if (first === last && first >= 0) {
      fields[`group-${at}`].value = first;
    } else {
      link.ranges = { [at]: [first, last] };
      link.label = first < 0 ? ["with no date", "with a stray date"][-first - 1] : `since ${names.groups[at][first]}`;
    }
  }
  origin = anchor;
  search();
}

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a");
  if (anchor?.dataset.count) follow(anchor);
  if (anchor?.hash.startsWith("#topic-")) {
    const topic = byId(anchor.hash.slice(1));
    topic.open = true;
    topic.parentElement.closest("details")?.setAttribute("open", "");
  }
  if (anchor?.id === "to-search") setTimeout(() => fields.search.focus());
});
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  // Typed words narrow what a count led to. Another choice starts afresh from the form.
  link = event.target === fields.search ? { ...link, count: undefined } : {};
  search();
});
byId("more").addEventListener("click", showMore);
byId("clear").addEventListener("click", () => {
  form.reset();
  link = {};
  search();
});
byId("back").addEventListener("click", () => {
  origin.focus({ preventScroll: true });
  origin.scrollIntoView({ block: "center" });
});

// Paper cannot be clicked, so the largest topics are printed open.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("#topics > .topic")].slice(0, 6).filter((topic) => !topic.open);
  for (const topic of openedForPrint) topic.open = true;
});
addEventListener("afterprint", () => {
  for (const topic of openedForPrint) topic.open = false;
});

search();
