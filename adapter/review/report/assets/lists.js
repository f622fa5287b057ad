"use strict";
// Shows each list a page at a time. Every row is in the file, and all that fit the filters are printed.
const FIRST_PAGE = 8;
const NEXT_PAGE = 100;

const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

class List {
  constructor(element) {
    this.id = element.id;
    this.element = element;
    this.box = element.querySelector(".rows");
    this.rows = this.fitting = this.placed = [...this.box.children];
    this.limit = FIRST_PAGE;
    this.opened = [];
    this.more = Object.assign(document.createElement("button"), { type: "button", className: "more" });
    this.more.addEventListener("click", () => this.turnPage());
    element.append(this.more);
    element.querySelector(".whole").open = true;
  }

  /** `fitting` are the rows that are left, in the order in which to show them. */
  show(fitting) {
    const left = new Set(fitting);
    for (const row of this.rows) if (row.hidden === left.has(row)) row.hidden = !left.has(row);
    if (this.placed.filter((row) => left.has(row)).some((row, index) => row !== fitting[index])) {
      this.box.prepend(...fitting);
      this.placed = [...this.box.children];
    }
    const total = number(this.rows.length);
    const narrowed = fitting.length < this.rows.length;
    this.element.querySelector(".shown").textContent = narrowed ? `${number(fitting.length)} of ${total}` : total;
    this.element.classList.toggle("empty", fitting.length === 0);
    this.fitting = fitting;
    this.limit = FIRST_PAGE;
    this.page();
  }

  /** Opens these rows, and closes those that were opened in this way before. */
  open(rows) {
    for (const row of this.opened) row.open = false;
    this.opened = rows.filter((row) => row.open === false);
    for (const row of this.opened) row.open = true;
  }

  page() {
    // A button for the last row or two would take their room.
    if (this.fitting.length <= this.limit + 2) this.limit = this.fitting.length;
    this.fitting.forEach((row, index) => {
      row.classList.toggle("first", index === 0);
      row.classList.toggle("later", index >= this.limit);
    });
    const rest = this.fitting.length - this.limit;
    this.more.hidden = rest === 0;
    this.more.textContent = rest > NEXT_PAGE ? `Show ${NEXT_PAGE} more of ${number(rest)}` : `Show ${rest} more`;
  }

  turnPage() {
    const next = this.fitting[this.limit];
    this.limit += NEXT_PAGE;
    this.page();
    // The button has moved far down or is gone, so the keyboard goes on from the first new row.
    next.tabIndex = -1;
    next.focus({ preventScroll: true });
  }
}

const lists = new Map();
for (const element of document.querySelectorAll(".list")) {
  if (element.querySelector(".rows")) lists.set(element.id, new List(element));
}
const rowsOf = (id) => lists.get(id)?.rows ?? [];

// For browsers in which the style sheet cannot open these.
let openedForPrint = [];
window.addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open], [hidden])")];
  for (const details of openedForPrint) details.open = true;
});
window.addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

// The file is the same on every day, so only the reader's clock can tell this.
for (const row of document.querySelectorAll("[data-ends]")) {
  if (row.dataset.ends * 1000 > Date.now()) continue;
  row.querySelector(".says").prepend(Object.assign(document.createElement("span"), { className: "tag", textContent: "ended" }), " ");
}
document.documentElement.classList.add("scripted");
