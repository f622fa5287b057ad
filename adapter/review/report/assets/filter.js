// Only hides and shows what the page already has, so the whole report reads without it.
const FILTERS = ["text", "route", "domain", "risk", "field"];
/** So few rows are opened for the reader. */
const FEW = 2;
const form = document.getElementById("filters");
const controls = form.elements;
const cards = new Map([...rowsOf("tools"), ...rowsOf("unexposed")].map((row) => [row.dataset.tool, row]));
const texts = new WeakMap();

function textOf(element) {
  if (!texts.has(element)) texts.set(element, element.textContent.toLowerCase());
  return texts.get(element);
}

const inUse = () => FILTERS.filter((name) => controls[name].value.trim());

function wanted() {
  const [text, route, domain, risk, field] = FILTERS.map((name) => controls[name].value);
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  // A tool's whole name picks that tool, and not those whose text mentions it.
  const tool = words.length === 1 && cards.has(words[0]) ? words[0] : "";
  return { words, tool, route, domain, risk, field: field.trim() };
}

const isOnRoute = (row, { route }) => !route || row.dataset.route === undefined || row.dataset.route.split(" ").includes(route);

/** A word may be in the tool's own row, or in the text that is `beside` it. */
function toolFits(name, { words, tool, domain, risk }, beside) {
  const card = cards.get(name);
  if ((domain && card.dataset.domain !== domain) || (risk && card.dataset.risk !== risk)) return false;
  return tool ? name === tool : words.every((word) => beside.includes(word) || textOf(card).includes(word));
}

/** A grant or a rule is shown with those of its tools that fit. One that names no tool is about all of them. */
function entryFits(row, want) {
  const links = [...row.querySelector(".tools").children];
  const says = textOf(row.querySelector(".says"));
  let shown = 0;
  for (const link of links) {
    const name = link.textContent;
    // A word such as a scope must be in this grant, not in another grant of the same tool.
    const hasWords = want.tool || want.words.every((word) => says.includes(word) || textOf(cards.get(name).querySelector(".subject")).includes(word));
    const fits = hasWords && toolFits(name, want, says) && ("route" in row.dataset || isOnRoute(cards.get(name), want));
    if (link.hidden === Boolean(fits)) link.hidden = !fits;
    shown += Boolean(fits);
  }
  const fold = row.querySelector("details");
  if (fold) {
    fold.firstElementChild.textContent = `${shown < links.length ? `${number(shown)} of ` : ""}${counted(links.length, "tool")}`;
    fold.open = shown <= 12;
  }
  return shown > 0 || links.length === 0;
}

function fits(row, want, list) {
  if (!isOnRoute(row, want)) return false;
  if (row.classList.contains("entry")) return entryFits(row, want);
  // Fields have a search of their own, which also follows links.
  if (row.dataset.tool) return toolFits(row.dataset.tool, want, want.words.length && list.id !== "tool-fields" ? textOf(row) : "");
  return !want.domain || (row.dataset.domain ?? want.domain) === want.domain;
}

function filter() {
  const want = wanted();
  const said = inUse();
  for (const list of lists.values()) {
    let rows = list.rows.filter((row) => fits(row, want, list));
    if (list.id === "tool-fields") rows = findField(rows, want.field, { toolsAreFiltered: want.words.length || want.domain || want.risk });
    if (list.id === "parts" && said.length) {
      const linked = partsOf(lists.get("tool-fields").fitting);
      rows = rows.filter((row) => linked.has(row));
    }
    list.show(rows);
    list.open(said.length && rows.length <= FEW && (list.id !== "route-fields" || !want.words.length) ? rows : []);
  }
  const filters = said.map((name) => `${name} “${controls[name].value.trim()}”`).join(", ");
  document.getElementById("filtered").textContent = filters && `Filtered by ${filters}`;
  document.documentElement.classList.toggle("filtered", said.length > 0);
}

function clear() {
  for (const control of controls) if (control.name) control.value = "";
  filter();
}

/** A link may lead to a row that is filtered out, on a later page or closed. */
function reveal(id) {
  const row = document.getElementById(id);
  if (!row?.classList.contains("row")) return;
  if (row.hidden) clear();
  row.classList.remove("later");
  row.open = true;
  row.scrollIntoView();
}

document.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", clear);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link?.dataset.pick) {
    controls.text.value = controls.risk.value = "";
    controls.route.value = link.dataset.pick;
    controls.domain.value = link.closest(".row").dataset.domain;
    filter();
  } else if (link) reveal(link.hash.slice(1));
});
window.addEventListener("hashchange", () => reveal(location.hash.slice(1)));
// Going back to the page restores the controls without an input event.
window.addEventListener("pageshow", () => {
  if (inUse().length) filter();
  reveal(location.hash.slice(1));
});

for (const name of [...cards.keys()].sort()) document.getElementById("tool-names").append(new Option("", name));
for (const list of lists.values()) list.page();
form.hidden = document.getElementById("field-search").hidden = false;
