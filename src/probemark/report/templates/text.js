// Draws a text with its entities, edits and leaks. Data only ever becomes text nodes.
"use strict";

// As in wording.py, but joiners are ordinary in emoji and Persian, so they show only where an edit adds them.
const HIDDEN = /[\0-\x08\x0b-\x1f\x7f-\xa0\xad\u034f\u061c\u180e\u2000-\u200b\u200e\u200f\u2028-\u202f\u205f-\u206f\ufeff\ufff9-\ufffb\ufffe\uffff\p{Cs}]/u;
const HIDDEN_IN_EDIT = /[\p{Cf}\p{Variation_Selector}\t\n]/u;
const JOINED = /[\u0620-\u0dff\p{Extended_Pictographic}\ufe0f][\u200c\u200d]$/u;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;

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
    const joins = edited && JOINED.test(parts.at(-1).slice(-2) + character);
    if (HIDDEN.test(character) || (edited && !joins && HIDDEN_IN_EDIT.test(character))) {
      parts.push(el("span.unseen", codePoint(character)), "");
    } else {
      parts[parts.length - 1] += character;
    }
  }
  return parts;
}

// Each quotation runs in its own direction.
const quoting = (sentence) => sentence.split(/(?<=“)([^”]+)(?=”)/).map((part, place) => (place % 2 ? el("bdi", part) : part));

// By most of the letters. The first one would mislead where a text opens with a Latin name or address.
const direction = (text) => (2 * (text.match(RIGHT_TO_LEFT)?.length ?? 0) > (text.match(/\p{L}/gu)?.length ?? 0) ? "rtl" : "ltr");

// Offsets count code points, as Python's do. Entities that overlap share one mark, with brackets.
function highlight([, text, entities, edits, leaks, cuts], editTag, dir, query) {
  const characters = Array.from(text);
  // A combining mark has no width to underline, so its letter is included.
  const edited = edits.map(([start, end]) => [start - (start > 0 && start < end && /\p{M}/u.test(characters[start])), end]);
  const leftOut = new Map(cuts);
  const found = (query ? [...text.matchAll(query)] : []).map((match) => {
    const start = Array.from(text.slice(0, match.index)).length;
    return [start, start + Array.from(match[0]).length];
  });
  const edges = [...entities, ...edited, ...leaks, ...found, ...cuts.map(([at]) => [at, at + 1])].flatMap(([start, end]) => [start, end]);
  const stops = [...new Set([0, characters.length, ...edges])].sort((a, b) => a - b);
  const tangled = (one) => entities.some((other) => other !== one && other[0] < one[1] && one[0] < other[1]);
  const nested = entities.filter(([start, end]) => start < end).sort((a, b) => a[0] - b[0] || b[1] - a[1]);
  const line = el("p.text");
  line.dir = dir;
  let parent = line;
  stops.forEach((at, place) => {
    const covers = ([start, end]) => start <= at && at < end;
    for (const entity of nested.filter(([, end]) => end === at).reverse()) {
      parent.append(el("span.type", tangled(entity) && "] ", visible(entity[2])));
    }
    if (!nested.some(([start, end]) => start < at && at < end)) parent = line;
    if (edited.some(([start, end]) => start === at && end === at)) parent.append(el("span.gap"));
    for (const entity of nested.filter(([start]) => start === at)) {
      if (parent === line) parent = line.appendChild(el("mark"));
      if (entity[3]) parent.classList.add("wrong");
      if (tangled(entity)) parent.append(el("span.type", "["));
    }
    const piece = characters.slice(at, stops[place + 1] ?? at);
    let drawn = visible(piece);
    if (leftOut.has(at)) drawn = [el("bdi.cut", ` … ${count(leftOut.get(at))} characters … `)];
    else if (edited.some(covers)) drawn = [el(editTag, visible(piece, true))];
    if (found.some(covers)) drawn = [el("span.found", drawn)];
    parent.append(...(leaks.some(covers) ? [el("span.leak", drawn)] : drawn));
  });
  return line;
}
