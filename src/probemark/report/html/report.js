// Draws the failing cases and filters them. Data only ever becomes text nodes.
"use strict";

const PAGE = 10;
// As in wording.py, but joiners are ordinary in emoji and Persian, so they show only where edited.
const HIDDEN = /[\0-\x08\x0b-\x1f\x7f-\xa0\xad\u034f\u061c\u180e\u2000-\u200b\u200e\u200f\u2028-\u202f\u205f-\u206f\ufeff\ufff9-\ufffb\ufffe\uffff\p{Cs}]/u;
const HIDDEN_IN_EDIT = /[\p{Cf}\p{Variation_Selector}\t\n]/u;

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const codePoint = (character) => "U+" + character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");

function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  node.append(...children.flat(Infinity).filter((child) => child));
  return node;
}

function visible(text, edited = false) {
  const parts = [""];
  for (const character of text) {
    if (HIDDEN.test(character) || (edited && HIDDEN_IN_EDIT.test(character))) {
      parts.push(el("span.unseen", codePoint(character)), "");
    } else {
      parts[parts.length - 1] += character;
    }
  }
  return parts;
}

const option = (value, name) => new Option(el("span", visible(name)).textContent, value);

// Offsets count code points, as Python's do. Entities that overlap share one mark, with brackets.
function highlight([text, entities, edits, [cutBefore, cutAfter]], editTag) {
  const characters = Array.from(text);
  // A combining mark has no width to underline, so its letter is included.
  const edited = edits.map(([start, end]) => [start - (start > 0 && start < end && /\p{M}/u.test(characters[start])), end]);
  const edges = [...entities, ...edited].flatMap(([start, end]) => [start, end]);
  const cuts = [...new Set([0, characters.length, ...edges])].sort((a, b) => a - b);
  const tangled = (one) => entities.some((other) => other !== one && other[0] < one[1] && one[0] < other[1]);
  const line = el("p.text", cutBefore && el("bdi.cut", `… ${count(cutBefore)} characters … `));
  line.dir = "auto";
  let parent = line;
  cuts.forEach((at, place) => {
    for (const entity of entities.filter(([start, end]) => end === at && start < end).reverse()) {
      parent.append(el("span.type", tangled(entity) && "] ", visible(entity[2])));
    }
    if (!entities.some(([start, end]) => start < at && at < end)) parent = line;
    if (edited.some(([start, end]) => start === at && end === at)) parent.append(el("span.gap"));
    for (const entity of entities.filter(([start, end]) => start === at && start < end)) {
      if (parent === line) parent = line.appendChild(el("mark"));
      if (entity[3]) parent.classList.add("wrong");
      if (tangled(entity)) parent.append(el("span.type", "["));
    }
    const piece = characters.slice(at, cuts[place + 1] ?? at);
    if (edited.some(([start, end]) => start <= at && at < end)) {
      const edit = parent.appendChild(el(editTag, visible(piece, true)));
      // Look-alike letters differ in nothing else.
      if (piece.length <= 4) edit.title = piece.map(codePoint).join(" ");
    } else {
      parent.append(...visible(piece));
    }
  });
  if (cutAfter) line.append(el("bdi.cut", ` … ${count(cutAfter)} characters …`));
  return line;
}

function explore(data) {
  const cases = data.cases.map(([run, test, id, group, before, after, differences, more, why, shrunk]) => ({
    run: data.runs[run], test, id, group, before, after, differences, more, why, shrunk,
    words: [before[0], after[0], test, id, group, why].join("\n").toLowerCase(),
  }));
  const typeOf = ([, expected, actual]) => (expected ?? actual)?.[1];
  const distinct = (values) => [...new Set(values)].filter((value) => value !== undefined).sort();
  const differences = cases.flatMap((one) => one.differences);
  const choices = {
    run: data.runs,
    test: distinct(cases.map((one) => one.test)),
    kind: distinct(differences.map(([kind]) => kind)),
    type: distinct(differences.map(typeOf)),
  };
  const selects = Object.keys(choices).map((name) => [name, byId(`filter-${name}`)]).filter(([, node]) => node);
  for (const [name, select] of selects) {
    select.add(new Option("All", ""));
    if (name === "test") select.add(new Option("All that change the text", "*"));
    for (const value of choices[name]) select.add(option(value, name === "kind" ? data.kinds[value] : value));
  }
  const list = byId("case-list");
  let matching = [];

  const entity = (found) => found && [el("bdi", visible(found[0])), " ", el("span.type", visible(found[1]))];
  const difference = ([kind, expected, actual]) =>
    el("li", el("b", data.kinds[kind] ?? kind), " ", entity(expected), expected && actual && " → ", entity(actual));

  function card(one) {
    const [left, right] = one.test === data.gold ? ["Gold labels", "Predicted"] : ["Original", "Changed"];
    const about = [data.runs.length > 1 && one.run, one.group, one.id].filter((part) => part).join(" · ");
    return el(
      "article.card.case",
      el("div.title", el("h4", visible(one.test)), el("small", visible(about))),
      one.why && el("p.instance", one.why),
      el(
        "div.pair",
        el("div", el("small", left), highlight(one.before, "del")),
        el("div", el("small", right), highlight(one.after, "ins")),
      ),
      el("ul.differences", one.differences.map(difference), one.more && el("li", `and ${count(one.more)} more`)),
    );
  }

  function showMore() {
    const cards = matching.slice(list.children.length, list.children.length + PAGE).map(card);
    list.append(...cards);
    byId("shown").textContent = matching.length
      ? `Showing ${count(list.children.length)} of ${count(matching.length)}`
      : "No case here matches.";
    byId("show-more").hidden = list.children.length >= matching.length;
    return cards[0];
  }

  function filter() {
    const { run, test, kind, type } = Object.fromEntries(selects.map(([name, node]) => [name, node.value]));
    const words = byId("search").value.trim().toLowerCase();
    const fits = (found) => (!kind || found[0] === kind) && (!type || typeOf(found) === type);
    matching = cases.filter(
      (one) =>
        (!run || one.run === run) &&
        (!test || one.test === test || (test === "*" && one.test !== data.gold)) &&
        ((!kind && !type) || one.differences.some(fits)) &&
        (one.shrunk || !byId("only-shrunk").checked) &&
        one.words.includes(words),
    );
    list.replaceChildren();
    showMore();
  }

  function choose(chosen) {
    for (const [name, select] of selects) {
      const value = chosen[name] ?? "";
      // The counts cover failures that the sample may lack.
      if (![...select.options].some((known) => known.value === value)) select.add(option(value, value));
      select.value = value;
    }
    byId("search").value = chosen.search ?? "";
    byId("only-shrunk").checked = false;
    filter();
  }

  document.querySelector(".filters").addEventListener("input", filter);
  byId("clear").addEventListener("click", () => choose({}));
  byId("show-more").addEventListener("click", () => focusOn(showMore()));
  filter();
  return choose;
}

function focusOn(node) {
  node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

const choose = byId("case-data") && explore(JSON.parse(byId("case-data").textContent));

// In a notebook's frame, a plain link to "#results" would load the notebook itself.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link) return;
  event.preventDefault();
  const target = byId(link.getAttribute("href").slice(1));
  if (!target) return;
  if (link.dataset.test) choose(link.dataset);
  if (!target.offsetParent && byId("only-failed")) byId("only-failed").checked = false;
  target.scrollIntoView();
  focusOn(target);
});
