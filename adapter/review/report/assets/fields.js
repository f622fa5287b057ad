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

/** For a part of a name, or for several with dots between them, such as `customer.mail`. */
class FieldSearch {
  constructor(text) {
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
      if (way.some((_, start) => this.words.every((word, index) => way[start + index]?.includes(word)))) visit.hits.push(label);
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

function verdict(named, unnamed) {
  const tools = (rows) => new Set(rows.map((row) => row.dataset.tool)).size;
  const shown = `Shown by ${named.length ? counted(tools(named), "tool") : "no tool"}`;
  if (!unnamed.length) return shown;
  return `${shown} by name, and may get through ${counted(tools(unnamed), "tool")} undeclared`;
}

/** Of the tools' rows, those that can show the field: first those that name it. Each row and route says how. */
function findField(rows, text) {
  const search = new FieldSearch(text);
  const [named, unnamed] = [[], []];
  const asked = search.words.length > 0;
  for (const row of rows) {
    const examples = asked ? search.examples(row) : "";
    const mayPass = asked && !examples && search.mayPass(row);
    if (examples || mayPass) (examples ? named : unnamed).push(row);
    say(row, examples ? `Shows ${examples}` : mayPass ? "May show it, undeclared" : "");
  }
  for (const row of rowsOf("route-fields")) {
    const onRoute = (each) => each.dataset.route.split(" ").includes(row.dataset.route);
    say(row, asked ? verdict(named.filter(onRoute), unnamed.filter(onRoute)) : "");
  }
  document.getElementById("field-found").textContent = asked ? verdict(named, unnamed) : "";
  return asked ? [...named, ...unnamed] : rows;
}
