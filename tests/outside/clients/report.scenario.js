// A reviewer asks the report's four questions, of the example project, of an awkward one and of one with 1,000 tools.
import assert from "node:assert/strict";
import { launch } from "./browser.js";
import { checkLooks } from "./looks.js";

const [folder, markup] = process.argv.slice(2);
const browser = await launch();
const faults = [];

async function open(name, options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  const url = `${folder}/${name}.html`;
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push("a dialog") && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  await page.goto(url);
  return page;
}

const textsOf = (page, selector) =>
  page.evaluate((all) => [...document.querySelectorAll(all)].filter((each) => each.checkVisibility()).map((each) => each.innerText.replace(/\s+/g, " ")), selector);
const namesIn = (page, list) => textsOf(page, `#${list} .name`);
const typeTool = (page, text) => page.fill("[name=text]", text);
const typeField = (page, text) => page.fill("[name=field]", text);
const clear = (page) => page.click("[type=reset]");
const screensTo = (page, id) => page.evaluate((id) => (document.getElementById(id).getBoundingClientRect().top + scrollY) / innerHeight, id);

async function whoCanDoThis(page) {
  await typeTool(page, "order_refund_apply");
  assert.deepEqual(await namesIn(page, "tools"), ["order_refund_apply"]);
  const [card] = await textsOf(page, "#tool-order_refund_apply");
  assert.match(card, /granted to callers with scopes refunds, support and groups = lead routes\/support.yaml:\d+/);
  assert.match(card, /decided by callers with groups = lead, never the requester/);
  assert.deepEqual(await textsOf(page, "#grants .tools a"), ["order_refund_apply", "order_refund_apply"]);

  await typeTool(page, "ORDER_GET");
  assert.deepEqual(await namesIn(page, "tools"), ["order_get"]);
  await typeTool(page, "finance-audit");
  assert.deepEqual(await namesIn(page, "tools"), ["invoice_get", "refund_list"]);
  assert.equal((await textsOf(page, "#grants .row")).length, 1);
  await typeTool(page, "order_export");
  assert.match((await textsOf(page, "#unexposed .row"))[0], /Nobody: it is denied on .*support/);
  await clear(page);

  await page.click("[data-domain=invoice] [data-pick=finance]");
  assert.deepEqual(await namesIn(page, "tools"), ["invoice_get"]);
  assert.deepEqual(await namesIn(page, "routes"), ["/mcp/finance"]);
  await clear(page);
}

async function whatCanThisRouteRead(page) {
  await typeField(page, "email");
  const said = await textsOf(page, "#tool-fields .found");
  assert.match(said[0], /^Shows .*email/);
  assert.equal(said.at(-1), "May let it through undeclared");

  await typeField(page, "Address");
  const [finance, , support] = await textsOf(page, "#route-fields .found");
  assert.equal(finance, "Shown by no tool");
  assert.match(support, /Shown by \d+ tools/);
  assert.ok((await namesIn(page, "tool-fields")).includes("order_get"));
  await page.selectOption("[name=route]", "finance");
  assert.deepEqual(await namesIn(page, "tool-fields"), []);

  // A link leads to its row, even if that is filtered out or on a later page.
  await page.evaluate(() => (location.hash = "tool-warehouse_list"));
  await page.waitForSelector("#tool-warehouse_list[open]");
  await page.click("#tool-warehouse_list a");
  await page.waitForSelector("#reads-warehouse_list .fields li");
  await clear(page);
}

async function onPaper(page) {
  const closed = () => page.locator("details:not([open])").count();
  const before = await closed();
  await page.emulateMedia({ media: "print" });
  assert.equal((await textsOf(page, ".inside")).length, await page.locator(".inside").count());
  assert.deepEqual(await textsOf(page, "#filtered"), [""]);
  await page.emulateMedia({ media: "screen" });
  await page.selectOption("[name=route]", "finance");
  await page.emulateMedia({ media: "print" });
  assert.deepEqual(await textsOf(page, "#filtered"), ["Filtered by route “finance”"]);
  assert.match((await textsOf(page, "#tools h3"))[0], new RegExp(`${(await namesIn(page, "tools")).length} of \\d+`));
  await page.emulateMedia({ media: "screen" });
  await clear(page);
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  assert.equal(await closed(), 0);
  await page.evaluate(() => dispatchEvent(new Event("afterprint")));
  assert.equal(await closed(), before);
}

async function withAwkwardText(page) {
  for (const [text, found] of [
    ["homePhone", /^Shows author\.home_phone/],
    ["boss.boss.phone", /^Shows author\.boss\.boss\.home_phone/],
    ["region", /^Shows the header x-region$/],
  ]) {
    await typeField(page, text);
    const said = await textsOf(page, "#tool-fields .found");
    assert.equal(said.filter((each) => found.test(each)).length, 1, `${text}: ${said}`);
    assert.ok(said.includes("May let it through undeclared"));
  }
  await typeField(page, "phone");
  assert.match(await page.innerText("#field-found"), /^Shown by no tool; 1 with a longer name/);
  await typeField(page, "SSN");
  const [finance, support] = await textsOf(page, "#route-fields .found");
  assert.equal(finance, "Shown by no tool; 2 may let it through undeclared");
  assert.equal(support, "Shown by no tool");

  await typeField(page, markup);
  assert.ok((await textsOf(page, "#tool-fields .found")).some((each) => each.includes(markup)));
  assert.match((await textsOf(page, "#grants-that-end .row"))[0], /^ended support/);
  await typeField(page, "o");
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  assert.equal(await page.locator("img").count(), 0);
  await checkLooks(page, "report-awkward");
}

async function withManyTools(page) {
  assert.ok((await screensTo(page, "reads")) < 3);
  const shown = (await namesIn(page, "tools")).length;
  await page.click("#tools .more");
  assert.equal((await namesIn(page, "tools")).length, shown + 100);
  await typeField(page, "owner.email");
  assert.match(await page.innerText("#field-found"), /^Shown by \d{3} tools/);
}

try {
  const page = await open("example");
  await checkLooks(page, "report");
  await onPaper(page);
  await whoCanDoThis(page);
  await whatCanThisRouteRead(page);
  await withAwkwardText(await open("awkward"));
  await withManyTools(await open("large"));

  const unscripted = await open("large", { javaScriptEnabled: false });
  assert.ok((await screensTo(unscripted, "reads")) < 3);
  assert.deepEqual(await textsOf(unscripted, "input, select, button"), []);
  await unscripted.click("#tools .whole > summary");
  assert.equal((await namesIn(unscripted, "tools")).length, await unscripted.locator("#tools .row").count());

  assert.deepEqual(faults, []);
  console.log("reviewed");
} finally {
  await browser.close();
}
