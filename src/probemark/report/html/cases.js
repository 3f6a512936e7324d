
// The case browser. Each case has tags, and so has each of its failures: packing.py writes them.
const PAGE = 10;
// Steps of this size spread evenly, so that neighbours in the data are not neighbours in the list.
const GOLDEN = 0.6180339887;
const OF_CASES = ["test", "group", "effect", "shrunk", "sentence"];
const SPARSE = ["entity", "sentence"];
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
  const ofCase = [];
  const ofFailure = [];
  for (const [name, value] of chosen) {
    if (name !== part.part?.[0]) (OF_CASES.includes(name) ? ofCase : ofFailure).push(part.places.get(`${name}=${value}`) ?? []);
    else if (value !== part.part[1]) return () => null;
  }
  const has = (tags, wanted) => wanted.every((places) => places.some((place) => tags.includes(place)));
  return (one) => {
    if (ofCase.length && !has(ownTags(one), ofCase)) return null;
    if (!ofFailure.length) return [];
    const fitting = tagLists(one).slice(1).flatMap((tags, place) => (has(tags, ofFailure) ? place : []));
    return fitting.length ? fitting : null;
  };
}

async function searched(matches, words) {
  const blocks = [...new Set(matches.map(([one]) => one.block).filter((block) => block))];
  const bodies = new Map(await Promise.all(blocks.map(async (block) => [block, await block()])));
  return matches.filter(([one]) => {
    if (!one.block) return false;
    const [id, note, texts] = bodies.get(one.block)[one.place];
    one.words ??= [id, note, tagOf(one, "test"), tagOf(one, "group"), ...texts.map((text) => text[1])].join("\n").toLowerCase();
    return one.words.includes(words);
  });
}

async function card([one, fitting], wordsFor) {
  const [id, note, texts, differences] = (await one.block())[one.place];
  const entity = (found) => found && [el("bdi", visible(found[0])), " ", el("span.type", visible(found[1]))];
  const difference = (place) => {
    const [kind, expected, actual] = differences[place];
    const look = fitting.length && !fitting.includes(place) ? "li.other" : "li";
    return el(look, el("b", wordsFor("kind", kind)), " ", entity(expected), expected && actual && " → ", entity(actual));
  };
  const places = [...new Set([...fitting, ...differences.keys()])];
  // An audit never asks about the original, so nothing got worse.
  const outcome = changeOf(one.part) || (!tagOf(one, "group") && tagOf(one, "effect"));
  const look = ["broke", "newly broken"].includes(outcome) ? "fail" : "measured";
  const about = [!changeOf(one.part) && one.part.part?.[1], tagOf(one, "group"), id].filter((part) => part).join(" · ");
  const dir = direction(texts[0][1]);
  return el(
    "article.card.case",
    el("div.title", el("h4", tagOf(one, "test")), outcome && el(`span.effect.${look}`, wordsFor("effect", outcome)), el("small.aside", visible(about))),
    note && el("p.instance", quoting(note)),
    el("div.pair", texts.map((text, place) => el("div", el("small", text[0]), highlight(text, place ? "ins" : "del", dir)))),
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
  let filters = new URLSearchParams();
  let held = [];
  let total = 0;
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
    const chips = [...filters].map(([name, value]) => {
      const chip = el(form.elements.namedItem(name) ? "button.printed" : "button", `${NAMES[name] ?? name}: `, el("bdi", visible(wordsFor(name, value))), el("span.sign", " ✕"));
      chip.title = "Remove this filter";
      chip.addEventListener("click", () => choose(changed(name, "")));
      return chip;
    });
    byId("chosen").replaceChildren(...chips);
  }

  function changed(name, value) {
    const next = new URLSearchParams(filters);
    if (value) next.set(name, value);
    else next.delete(name);
    return next;
  }

  // Cards take a moment to unpack, and a later choice must win.
  async function draw(from) {
    const mine = ++turn;
    const cards = await Promise.all(held.slice(from, from + PAGE).map((match) => card(match, wordsFor)));
    if (mine !== turn) return;
    list.replaceChildren(...[...list.children].slice(0, from), ...cards);
    byId("shown").textContent = total ? `Showing ${count(list.children.length)} of ${count(total)}` : "No case here matches.";
    byId("show-more").hidden = list.children.length >= held.length;
    list.ariaBusy = "false";
    return cards[0];
  }

  async function show(wanted) {
    const mine = ++turn;
    filters = wanted;
    list.ariaBusy = "true";
    setControls();
    const chosen = [...filters].filter(([name]) => name !== "search");
    const words = (filters.get("search") ?? "").trim().toLowerCase();
    const sieves = new Map(parts.map((part) => [part, sieve(part, chosen)]));
    let matches = cases.map((one) => [one, sieves.get(one.part)(one)]).filter(([, fitting]) => fitting);
    // Of the cases that found no room, neither texts nor rare tags are known.
    const unknown = (part) => words || chosen.some(([name, value]) => SPARSE.includes(name) && !part.linked.some((tag) => tag[0] === name && tag[1] === value));
    const partial = parts.some((part) => part.sampled && unknown(part));
    if (words) matches = await searched(matches, words);
    if (mine !== turn) return;
    held = matches.filter(([one]) => one.block);
    total = matches.reduce((sum, [one]) => sum + one.weight, 0);
    const differences = matches.reduce((sum, [one, fitting]) => sum + one.weight * fitting.length, 0);
    const all = (cases) => count(cases.reduce((sum, one) => sum + one.weight, 0));
    byId("shown-more").textContent = [
      differences > total && `, with ${count(differences)} such differences`,
      held.length < total && `. This page has room for ${count(held.length)} of them; the run's folder has all`,
      partial && ` (among the ${all(cases.filter((one) => one.block))} of ${all(cases)} cases that this page has room for)`,
    ].filter((part) => part).join("");
    await draw(0);
  }

  form.addEventListener("input", ({ target }) => {
    const value = target.type === "checkbox" ? (target.checked ? "1" : "") : target.value;
    // Back should undo a word, and not a letter.
    choose(changed(target.name, value), target.type === "search" && filters.has(target.name));
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => choose(new URLSearchParams()));
  byId("show-more").addEventListener("click", async () => focusOn(await draw(list.children.length)));
  return show;
}
