// Finds a field in the answers of the tools, and in the large objects that those link to.
const MAX_EXAMPLES = 4;

/** As `never_return` compares names: without case and punctuation. */
const plain = (name) => name.toUpperCase().toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "") || name;

const fieldLists = new Map();

function fieldsOf(row) {
  if (!fieldLists.has(row)) {
    const fields = [...row.querySelectorAll(".paths li, .headers li")].map((item) => {
      const link = item.firstElementChild;
      const path = item.firstChild?.textContent.trim() ?? "";
      const label = item.parentElement.classList.contains("headers") ? `the header ${path}` : path;
      return { label, names: path.split(".").map(plain), part: link && document.getElementById(link.hash.slice(1)) };
    });
    fieldLists.set(row, fields);
  }
  return fieldLists.get(row);
}

/** The objects that these rows link to, directly or not. */
function partsOf(rows) {
  const found = new Set(rows);
  for (const row of found) for (const { part } of fieldsOf(row)) if (part) found.add(part);
  return found;
}

/** For a name, or for several with dots between them, such as `customer.email`. */
class FieldSearch {
  constructor(text, matches) {
    this.matches = matches;
    this.words = text.split(".").filter(Boolean).map(plain);
    this.visits = new Map();
  }

  /** Some of the paths by which a tool's row shows it, the shortest first. */
  examples(row) {
    const found = [];
    const ways = new Map([[this.visit(row, []), ""]]);
    for (const [{ hits, onward }, lead] of ways) {
      found.push(...hits.slice(0, MAX_EXAMPLES + 1).map((hit) => lead + hit));
      if (found.length > MAX_EXAMPLES) return `${found.slice(0, MAX_EXAMPLES).join(", ")} and more`;
      for (const { label, part, before } of onward) {
        const next = this.visit(part, before);
        if (!ways.has(next)) ways.set(next, `${lead}${label}.`);
      }
    }
    return found.join(", ");
  }

  /** Whether a row lets it through without naming it. */
  mayPass(row) {
    return "open" in row.dataset && !JSON.parse(row.dataset.open).some((name) => this.words.includes(plain(name)));
  }

  /** `before` are the last names on the way to the row, with which a dotted search may begin. */
  visit(row, before) {
    const key = `${before.join(".")} ${row.id}`;
    const isPart = row.id.startsWith("part-");
    if (isPart && this.visits.has(key)) return this.visits.get(key);
    const visit = { hits: [], onward: [] };
    for (const { label, names, part } of fieldsOf(row)) {
      const way = before.length ? [...before, ...names] : names;
      if (way.some((_, start) => this.words.every((word, index) => this.matches(way[start + index] ?? "", word)))) visit.hits.push(label);
      else if (part) visit.onward.push({ label, part, before: this.words.length > 1 ? way.slice(1 - this.words.length) : [] });
    }
    if (isPart) this.visits.set(key, visit);
    return visit;
  }
}

function say(row, text) {
  const place = row.querySelector(".found");
  if (place.textContent !== text) place.textContent = text;
}

/** `found` has the rows that show the name itself, that show only a longer one, and that may let it through. */
function verdict(found, counts, among) {
  const [exact, longer, unnamed] = found.map((rows) => new Set(rows.filter(counts).map((row) => row.dataset.tool)).size);
  const parts = [
    `Shown by ${exact ? counted(exact, "tool") : "no tool"}`,
    longer && `${number(longer)} with a longer name`,
    unnamed && `${number(unnamed)} may let it through undeclared`,
  ];
  return parts.filter(Boolean).join("; ") + among;
}

/** Of all that a route shows, only the names that fit. */
function showNames(row, word) {
  for (const list of row.querySelectorAll(".fields")) {
    const items = [...list.children];
    for (const item of items) {
      const fits = !word || plain(item.textContent).includes(word);
      if (item.hidden === fits) item.hidden = !fits;
    }
    list.hidden = list.previousElementSibling.hidden = items.every((item) => item.hidden);
  }
}

/** Of the tools' rows, those that can show the field: first those that name it. Each row and route says how. */
function findField(rows, text, { toolsAreFiltered }) {
  const whole = new FieldSearch(text, (name, word) => name === word);
  const partial = new FieldSearch(text, (name, word) => name.includes(word));
  const asked = whole.words.length > 0;
  const [exact, longer, unnamed] = [[], [], []];
  for (const row of rows) {
    const itself = asked && whole.examples(row);
    const alike = asked && !itself && partial.examples(row);
    const mayPass = asked && !itself && whole.mayPass(row);
    if (itself) exact.push(row);
    if (alike) longer.push(row);
    if (mayPass) unnamed.push(row);
    say(row, [(itself || alike) && `Shows ${itself || alike}`, mayPass && "May let it through undeclared"].filter(Boolean).join(". "));
  }
  const among = toolsAreFiltered ? " (of the filtered tools)" : "";
  const answer = (counts) => (asked ? verdict([exact, longer, unnamed], counts, among) : "");
  for (const row of rowsOf("route-fields")) {
    say(row, answer((each) => each.dataset.route.split(" ").includes(row.dataset.route)));
    showNames(row, whole.words.at(-1));
  }
  document.getElementById("field-found").textContent = answer(() => true);
  return asked ? [...new Set([...exact, ...longer, ...unnamed])] : rows;
}
