
// The address says what the page shows, as in #cases?test=uppercase, so reload and Back need nothing else.
const ONLY_FAILED = "only-failed";

function address(hash = location.hash) {
  const [, section, query] = hash.match(/^#?([^?]*)(\?.*)?$/s);
  return { section, filters: new URLSearchParams(query), hasQuery: query !== undefined };
}

function focusOn(node) {
  if (!node) return;
  node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

// Cases are drawn after the browser has restored its place, so each entry of the history keeps its own.
function remember() {
  clearTimeout(remember.timer);
  history.replaceState({ place: scrollY }, "");
}

function go(section, filters, { replace = false, scroll = false } = {}) {
  const query = filters.toString();
  // In full, since in a notebook's frame a bare "#results" would mean the notebook itself.
  const url = `${location.href.split("#")[0]}#${section}${query && "?"}${query}`;
  remember();
  history[replace || url === location.href ? "replaceState" : "pushState"]({ place: scrollY }, "", url);
  follow(scroll);
}

function chooseCases(filters, how) {
  if (address().filters.has(ONLY_FAILED)) filters.set(ONLY_FAILED, "1");
  go("cases", filters, how);
}

const showCases = byId("case-data") && caseBrowser(JSON.parse(byId("case-data").textContent), chooseCases);
let drawnFilters;

async function follow(scroll, place) {
  const { section, filters } = address();
  if (byId(ONLY_FAILED)) byId(ONLY_FAILED).checked = filters.has(ONLY_FAILED);
  filters.delete(ONLY_FAILED);
  const target = scroll && byId(section);
  if (target) focusOn(target);
  if (showCases && drawnFilters !== String(filters)) {
    drawnFilters = String(filters);
    byId("case-list").ariaBusy = "true";
    await (await showCases)(filters);
  }
  // The cases change the page's height, so they come first.
  if (place !== undefined) scrollTo(0, place);
  else if (target && address().section === section) target.scrollIntoView();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const wanted = address(link.getAttribute("href"));
  const { filters } = wanted.hasQuery ? wanted : address();
  if (!byId(wanted.section)?.offsetParent) filters.delete(ONLY_FAILED);
  go(wanted.section, filters, { scroll: true });
});

byId(ONLY_FAILED)?.addEventListener("change", ({ target }) => {
  const { filters } = address();
  filters[target.checked ? "set" : "delete"](ONLY_FAILED, ...(target.checked ? ["1"] : []));
  go("results", filters);
});

history.scrollRestoration = "manual";
addEventListener("scroll", () => {
  clearTimeout(remember.timer);
  remember.timer = setTimeout(remember, 150);
});
addEventListener("popstate", ({ state }) => {
  clearTimeout(remember.timer);
  follow(state === null, state?.place);
});
follow(true, history.state?.place);

let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details:not([open])")];
  for (const details of unfolded) details.open = true;
});
addEventListener("afterprint", () => unfolded.forEach((details) => (details.open = false)));
