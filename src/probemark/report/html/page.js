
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

function go(section, filters, { replace = false, scroll = false } = {}) {
  const query = filters.toString();
  // In full, since in a notebook's frame a bare "#results" would mean the notebook itself.
  const url = `${location.href.split("#")[0]}#${section}${query && "?"}${query}`;
  history[replace || url === location.href ? "replaceState" : "pushState"]("visited", "", url);
  follow(scroll);
}

function chooseCases(filters, replace) {
  if (address().filters.has(ONLY_FAILED)) filters.set(ONLY_FAILED, "1");
  go("cases", filters, { replace });
}

const showCases = byId("case-data") && caseBrowser(JSON.parse(byId("case-data").textContent), chooseCases);
let drawnFilters;

async function follow(scroll) {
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
  if (target && address().section === section) target.scrollIntoView();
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

// On Back the browser restores the place. An address that was typed has none.
addEventListener("popstate", (event) => follow(event.state === null && location.hash.includes("?")));
follow(true);
