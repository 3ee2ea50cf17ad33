// The search of the reviews. Users' text enters the page only as text nodes.
//
// A review is [row, text, groups, opinions, rating, reason]. It has a group for each breakdown, and a reason only
// if it was skipped. An opinion is [theme, sentiment, clarity, aspect, ...words], where the aspect and the words
// are [start, end] in code points.
"use strict";

const SENTIMENTS = ["negative", "positive", "neutral", "request"];
const SIGNS = "▼▲●◆";
const LONG_TEXT = 500;
const MARGIN = 140;
const LETTER = "[\\p{L}\\p{N}]";
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;

const byId = (id) => document.getElementById(id);
const { isSample, names, reviews } = JSON.parse(byId("data").textContent);
reviews.sort((a, b) => a[0] - b[0]);
for (const [, text, , opinions] of reviews.filter(([, text]) => /[\ud800-\udbff]/.test(text))) {
  const letters = Array.from(text); // JavaScript counts an emoji as two.
  for (const span of opinions.flatMap((opinion) => opinion.slice(3))) {
    span.forEach((at, end) => (span[end] = letters.slice(0, at).join("").length));
  }
}
const folded = []; // Each review's text, folded when it is first searched.

// Lower case, with no accents and one kind of apostrophe. Every character keeps its place.
function fold(text) {
  const plain = (letter) => (letter === "’" ? "'" : letter.normalize("NFD")[0]);
  return text.replace(/[À-ӿḀ-ỿ’]/g, plain).toLowerCase();
}

// Whole words, also in the plural, in British or American spelling, and joined or apart, as "wi-fi" and "wifi".
function pattern(words) {
  const letters = [...words.replace(/[\s'\p{Pd}\p{M}]/gu, "").replace(/(?<=...)(?<!s)s$/, "").replace(/ß/g, "ss")];
  const gaps = words.split(/\s+/).some((word) => word.length < 2);
  const body = letters
    .map((letter, at) => {
      const [before, rest] = [letters.slice(0, at).join(""), letters.slice(at).join("")];
      const maySplit = gaps || (at > 1 && rest.length > 1);
      const joint = at ? (maySplit ? "[\\s'\\p{Pd}\\p{M}]{0,2}" : "['\\p{Pd}\\p{M}]?") : "";
      if (at > 3 && /i$/.test(before) && /^[sz](e|ing|at)/.test(rest)) return "[sz]";
      if (at > 2 && /^ou?r/.test(rest)) return `${joint}ou?`;
      if (at > 3 && /o$/.test(before) && /^ur/.test(rest)) return "";
      if (letter === "s") return `${joint}(?:s|ß${/s$/.test(before) ? "|(?<=ß)" : ""})`;
      return joint + letter.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
    })
    .join("");
  const isWord = new RegExp(LETTER, "u").test(words) && !UNSPACED.test(words);
  return isWord ? `(?<!${LETTER})${body}\\p{M}?(?:e?s)?(?!${LETTER})` : body;
}

// A review must have every term, or else all of them together, as "bedbugs" has "bed bugs".
function parse(query) {
  const typed = [...fold(query.normalize()).matchAll(/["“”„](.+?)(?:["“”]|$)|[^\s"“”„]+/g)];
  const terms = typed.map(([word, phrase]) => (phrase ?? word).trim()).filter(pattern);
  const compile = (words) => new RegExp(pattern(words), "gu");
  return terms.length ? { terms: terms.map(compile), whole: compile(terms.join(" ")) } : null;
}

function hitsIn(text, { terms, whole }) {
  const find = (term) => [...text.matchAll(term)].map((hit) => [hit.index, hit.index + hit[0].length]);
  const together = find(whole);
  if (together.length || terms.length === 1) return together.length && { spans: together, score: 1000 };
  const apart = terms.map(find);
  return apart.every((spans) => spans.length) && { spans: apart.flat(), score: 0 };
}

function extent(opinion) {
  const places = opinion.slice(3).flat();
  return places.length ? [Math.min(...places), Math.max(...places)] : [0, 0];
}

// An opinion is about a word that it holds, or about one in its clause that no other opinion is nearer to.
function isAbout(opinion, [start, end], [, text, , opinions]) {
  const gap = (each) => text.slice(Math.min(extent(each)[1], end), Math.max(extent(each)[0], start));
  const between = gap(opinion);
  return !/[.!?;\n。]|\bbut\b/.test(between) && opinions.every((other) => gap(other).length >= between.length);
}

// The reviews that fit the form's `fields`, the best first, each with the opinions and the words to mark.
function search(fields) {
  const query = parse(fields.q);
  const [about, sentiment] = [fields.about, fields.sentiment].map((value) => (value ? Number(value) : null));
  const ranges = names.groups.map((_, at) => fields[`in${at}`] && fields[`in${at}`].split("..").map(Number));
  const isWanted = ([theme, tone]) =>
    (sentiment ?? tone) === tone && [null, names.topics + theme, names.themes[theme][1]].includes(about);
  const isOfKind = {
    __proto__: null,
    "": () => true,
    silent: (opinions) => !opinions.length,
    unexplained: (opinions, rating) => rating !== null && rating <= names.lowest && opinions.every(([, s]) => s),
  }[fields.only];
  const matches = reviews.flatMap((review, at) => {
    const [, text, groups, opinions, rating, reason] = review;
    if (isOfKind ? reason || !isOfKind(opinions, rating) : reason !== fields.only) return [];
    if (ranges.some((range, n) => range && !(range[0] <= groups[n] && groups[n] <= range.at(-1)))) return [];
    const isFiltered = (about ?? sentiment) !== null;
    let marked = opinions.filter(isWanted);
    if (isFiltered && !marked.length) return [];
    const hits = query ? hitsIn((folded[at] ??= fold(text)), query) : { spans: [], score: 0 };
    if (!hits) return [];
    const onHits = marked.filter((opinion) => hits.spans.some((span) => isAbout(opinion, span, review)));
    if (query && sentiment !== null && about === null && !(marked = onHits).length) return [];
    const clarity = Math.max(0, ...(query ? onHits : isFiltered ? marked : []).map((opinion) => opinion[2]));
    const score = hits.score + clarity + (100 * hits.spans.length) / Math.sqrt(text.length + 1);
    return [{ review, marked, hits: hits.spans, score }];
  });
  return matches.sort((a, b) => b.score - a.score);
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// A review with its marks. Of a long one it shows the words around the first hit, or the clearest opinion.
function card(match, isWhole) {
  const [row, text, groups, , rating] = match.review;
  let [start, end] = [0, text.length];
  if (!isWhole && end > LONG_TEXT) {
    const clearest = match.marked.reduce((a, b) => (b[2] > a[2] ? b : a), [0, 0, -1]);
    start = Math.max(0, Math.min((match.hits[0] ?? extent(clearest))[0] - MARGIN, end - LONG_TEXT));
    const toSpace = (at) => at + Math.max(text.slice(at, at + 40).search(/\s/), 0);
    [start, end] = [start && toSpace(start), Math.min(toSpace(start + LONG_TEXT), end)];
  }
  const body = Object.assign(element("p", "text", ...highlight(match, start, end)), { dir: "auto" });
  const rated = rating === null ? [] : [names.best === 1 ? ["no", "yes"][rating] : `rated ${rating}`];
  const place = [...rated, ...groups.flatMap((group, at) => names.groups[at][group] ?? []), `row ${row}`];
  const footer = element("p", "tags", element("small", "", place.join(" · ")));
  const tags = new Map(match.marked.map(([theme, tone]) => [`${SIGNS[tone]} ${names.themes[theme][0]}`, tone]));
  footer.append(...[...tags].slice(0, 6).map(([name, tone]) => element("span", SENTIMENTS[tone], name)));
  const article = element("article", "", body, footer);
  if (end - start < text.length) {
    const expand = element("button", "", "Read all");
    expand.addEventListener("click", () => article.replaceWith(card(match, true)));
    if (start) body.prepend("…");
    body.append(end < text.length ? "… " : " ", expand);
  }
  return article;
}

function highlight({ review: [, text], marked, hits }, start, end) {
  const kinds = new Array(text.length).fill("");
  for (const [, tone, , aspect, ...words] of marked) {
    for (const span of words) kinds.fill(`opinion ${SENTIMENTS[tone]}`, ...span);
    if (aspect.length) kinds.fill(`aspect ${SENTIMENTS[tone]}`, ...aspect);
  }
  for (const span of hits) kinds.fill("hit", ...span);
  const nodes = [];
  for (let first = start, at = start + 1; at <= end; at++) {
    if (at < end && kinds[at] === kinds[first]) continue;
    nodes.push(kinds[first] ? element("mark", kinds[first], text.slice(first, at)) : text.slice(first, at));
    first = at;
  }
  return nodes;
}
