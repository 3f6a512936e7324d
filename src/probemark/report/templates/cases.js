
// The case browser. Each case has tags, and so has each of its failures: packing.py writes them.
const PAGE = 10;
// Steps of this size spread evenly, so that neighbours in the data are not neighbours in the list.
const GOLDEN = 0.6180339887;
const NAMES = { missed: "missed type", wrong: "wrongly predicted type", confusion: "gold → predicted", pattern: "edge pattern" };

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return JSON.parse(await new Response(stream).text());
}

// The cases of one run, or of one side of a comparison. Only their tags are unpacked at first.
async function openPart(packed) {
  const [tags, numbers] = await Promise.all([unpack(packed.tags), unpack(packed.taggings)]);
  const part = { ...packed, tags, numbers, places: Map.groupBy(tags.keys(), (place) => tags[place].join("=")), cases: [] };
  let at = 0;
  function add(block, place) {
    part.cases.push({ part, block, place, weight: numbers[at], start: at + 1, rank: 0 });
    let lists = numbers[at + 1];
    for (at += 2; lists; lists--) at += 1 + numbers[at];
  }
  for (const [size, bodies] of packed.blocks) {
    let unpacked;
    const block = () => (unpacked ??= unpack(bodies));
    for (let place = 0; place < size; place++) add(block, place);
  }
  // Cases that found no room follow, and are still counted.
  part.sampled = at < numbers.length;
  while (at < numbers.length) add(null, 0);
  return part;
}

// The case's own tags, then those of each failure.
function tagLists({ part: { numbers }, start }, lists = numbers[start]) {
  const found = [];
  for (let at = start + 1; lists; lists--, at += 1 + numbers[at]) found.push(numbers.slice(at + 1, at + 1 + numbers[at]));
  return found;
}

const ownTags = (one) => tagLists(one, 1)[0];
const tagOf = (one, name) => one.part.tags[ownTags(one).find((place) => one.part.tags[place][0] === name)]?.[1];
const changeOf = (part) => part.part?.[0] === "change" && part.part[1];

// Harm comes first, then shrunk cases. Within those, tests take turns.
function inOrder(parts) {
  const cases = parts.flatMap((part) => part.cases);
  const queues = parts.flatMap((part) => {
    const steps = part.tags.map(([name, value]) => (name === "shrunk" ? -1 : (name === "effect" && { neutral: 2, fixed: 4 }[value]) || 0));
    // In a comparison the part says which way a case turned, and only harmless ones wait.
    if (changeOf(part)) part.tags.forEach(([, value], place) => value === "fixed" && (steps[place] = 0));
    const level = (own) => own.reduce((sum, place) => sum + steps[place], changeOf(part) === "newly fixed" ? 7 : 1);
    const queue = (own) => level(own) * steps.length + own[0];
    return [...Map.groupBy(part.cases, (one) => queue(ownTags(one)))].map(([key, own]) => [Math.floor(key / steps.length), own]);
  });
  queues.forEach(([level, queue], number) => {
    queue.forEach((one, place) => (one.rank = level * cases.length + Math.floor((((place + number / 7) * GOLDEN) % 1) * queue.length)));
  });
  return cases.sort((a, b) => a.rank - b.rank);
}

// For one part: a function from a case to the places of its failures that fit, or to null if it does not fit.
function sieve(part, chosen) {
  const wanted = [];
  for (const [name, value] of chosen) {
    if (name !== part.part?.[0]) wanted.push(part.places.get(`${name}=${value}`) ?? []);
    else if (value !== part.part[1]) return () => null;
  }
  const lacks = (tags, asked) => asked.filter((places) => !places.some((place) => tags.includes(place)));
  return (one) => {
    const left = wanted.length ? lacks(ownTags(one), wanted) : wanted;
    if (!left.length) return [];
    const fitting = tagLists(one).slice(1).flatMap((tags, place) => (lacks(tags, left).length ? [] : place));
    return fitting.length ? fitting : null;
  };
}

// A search reads the texts and the entities, or is a case's whole id. The names of tests have their own menu.
async function searched(matches, words, query) {
  const blocks = [...new Set(matches.map(([one]) => one.block).filter((block) => block))];
  const bodies = new Map(await Promise.all(blocks.map(async (block) => [block, await block()])));
  return matches.filter(([one]) => {
    if (!one.block) return false;
    const [id, , texts, parts] = bodies.get(one.block)[one.place];
    const shown = texts.length ? texts.map((text) => text[1]) : parts.flatMap((part) => [part[1]?.[0], part[2]?.[0]]);
    return id === words || shown.some((text) => text?.search(query) >= 0);
  });
}

async function card([one, fitting], data, wordsFor, query) {
  const [id, note, texts, parts, sentence] = (await one.block())[one.place];
  const entity = (found) => found && [el("bdi", visible(found[0])), " ", el("span.type", visible(found[1]))];
  const difference = (place) => {
    const [kind, expected, actual] = parts[place];
    const look = fitting.length && !fitting.includes(place) ? "li.other" : "li";
    return el(look, el("b", kind), " ", entity(expected), expected && actual && " → ", entity(actual));
  };
  const places = [...new Set([...fitting, ...parts.keys()])].filter((place) => parts[place][0]);
  // An audit never asks about the original, so nothing got worse.
  const effect = (changeOf(one.part) || !tagOf(one, "group")) && tagOf(one, "effect");
  const outcomes = [changeOf(one.part), effect && wordsFor("effect", effect)].filter((part) => part).join(": ");
  const look = effect === "broke" || (!effect && changeOf(one.part) === "newly broken") ? "fail" : "measured";
  const source = sentence !== null && !id.startsWith("sentence") && `sentence ${sentence}`;
  const about = [!changeOf(one.part) && one.part.part?.[1], tagOf(one, "group"), tagOf(one, "format"), source, id].filter((part) => part).join(" · ");
  const dir = texts.length && direction(texts[0][1]);
  const sides = texts.map((text, place) => el("div", el("small", visible(text[0])), highlight(text, place ? "ins" : "del", dir, query)));
  const body = el(texts.length === 3 ? "div.pair.three" : "div.pair", sides);
  return el(
    "article.card.case",
    el("div.title", el("h4", tagOf(one, "test")), outcomes && el(`span.effect.${look}`, outcomes), el("small.aside", visible(about))),
    note && el("p.instance", quoting(note)),
    data.offensive.includes(tagOf(one, "test")) && texts.length ? el("details", el("summary", "May contain offensive text"), body) : body,
    places.length && el("ul.differences", places.slice(0, 8).map(difference), places.length > 8 && el("li", `and ${count(places.length - 8)} more`)),
  );
}

// Gives a function that shows the cases for some filters. `choose` asks for other filters.
async function caseBrowser(data, choose) {
  const parts = await Promise.all(data.parts.map(openPart));
  const cases = inOrder(parts);
  const wordsFor = (name, value) => (Object.hasOwn(data.words[name] ?? {}, value) ? data.words[name][value] : value);
  const form = document.querySelector(".filters");
  const list = byId("case-list");
  const known = Map.groupBy(parts.flatMap((part) => (part.part ? [part.part, ...part.tags] : part.tags)), ([name]) => name);
  for (const select of form.querySelectorAll("select")) {
    const values = [...new Set((known.get(select.name) ?? []).map(([, value]) => value))].sort();
    select.append(new Option("All", ""), ...values.map((value) => new Option(wordsFor(select.name, value), value)));
    select.parentNode.hidden = !values.length;
  }
  for (const name of ["entity", "shrunk"]) form.elements[name].parentNode.hidden = !known.has(name);
  let filters = new URLSearchParams();
  let page = 1;
  let turn = 0;

  function setControls() {
    for (const control of form.querySelectorAll("[name]")) {
      const value = filters.get(control.name) ?? "";
      if (control.options && ![...control.options].some((option) => option.value === value)) control.add(new Option(value, value));
      if (control.type === "checkbox") control.checked = Boolean(value);
      else if (control.value !== value) control.value = value;
      if (value) control.parentNode.hidden = false;
    }
    // A filter that has a control shows here only in print.
    const chips = [...filters].filter(([name]) => name !== "page").map(([name, value]) => {
      const chip = el(form.elements.namedItem(name) ? "button.printed" : "button", `${NAMES[name] ?? name}: `, el("bdi", visible(wordsFor(name, value))), el("span.sign", " ✕"));
      chip.title = "Remove this filter";
      chip.addEventListener("click", () => choose(changed(name, "")));
      return chip;
    });
    byId("chosen").replaceChildren(...chips);
  }

  function changed(name, value) {
    const next = new URLSearchParams(filters);
    next.delete("page");
    if (value) next.set(name, value);
    else next.delete(name);
    return next;
  }

  async function show(wanted) {
    // Cases take a moment to unpack, and a later choice must win.
    const mine = ++turn;
    filters = wanted;
    list.ariaBusy = "true";
    setControls();
    const chosen = [...filters].filter(([name]) => !["search", "page"].includes(name)).map(([name, value]) => [name, name === "entity" ? value.trim() : value]);
    const words = (filters.get("search") ?? "").trim();
    const query = words && new RegExp(words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu");
    const sieves = new Map(parts.map((part) => [part, sieve(part, chosen)]));
    let matches = cases.map((one) => [one, sieves.get(one.part)(one)]).filter(([, fitting]) => fitting);
    if (words) matches = await searched(matches, words, query);
    const held = matches.filter(([one]) => one.block);
    const pages = Math.max(1, Math.ceil(held.length / PAGE));
    const at = Math.min(pages, Math.max(1, parseInt(filters.get("page")) || 1));
    const cards = await Promise.all(held.slice((at - 1) * PAGE, at * PAGE).map((match) => card(match, data, wordsFor, query)));
    if (mine !== turn) return;
    page = at;
    const weight = (cases) => cases.reduce((sum, one) => sum + one.weight, 0);
    const total = weight(matches.map(([one]) => one));
    const first = (page - 1) * PAGE;
    // Of the cases that found no room, neither the texts nor the entities are known.
    const partial = parts.some((part) => part.sampled) && (words || filters.has("entity"));
    list.replaceChildren(...cards);
    byId("shown").textContent = total ? `Showing ${count(first + Math.min(1, cards.length))}–${count(first + cards.length)} of ${count(total)}` : "No case here matches.";
    byId("shown-more").textContent = [
      held.length < total && `. This page holds ${count(held.length)} of them; the run's folder has all`,
      partial && ` (among the ${count(weight(cases.filter((one) => one.block)))} of ${count(weight(cases))} cases that this page holds)`,
    ].filter((part) => part).join("");
    byId("pager").hidden = pages < 2;
    Object.assign(byId("page"), { value: page, max: pages });
    byId("pages").textContent = count(pages);
    byId("previous").disabled = page === 1;
    byId("next").disabled = page === pages;
    list.ariaBusy = "false";
  }

  form.addEventListener("input", ({ target }) => {
    const value = target.type === "checkbox" ? (target.checked ? "1" : "") : target.value;
    // Back should undo a word, and not a letter.
    choose(changed(target.name, value), { replace: target.type === "search" && filters.has(target.name) });
  });
  const turnTo = (number) => choose(changed("page", number > 1 ? String(number) : ""), { scroll: true });
  for (const each of [form, byId("pager")]) each.addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => choose(new URLSearchParams()));
  byId("previous").addEventListener("click", () => turnTo(page - 1));
  byId("next").addEventListener("click", () => turnTo(page + 1));
  byId("page").addEventListener("change", ({ target }) => turnTo(target.valueAsNumber));
  return show;
}
