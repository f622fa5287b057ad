// A lead works through a full queue under `identity: dev`. Every kind of page is checked for its looks.
import assert from "node:assert/strict";
import { launch, newVisitor, press } from "./browser.js";
import { checkLooks } from "./looks.js";
import { checkSignOut } from "./sign_out.js";

const [awkwardCall] = process.argv.slice(2);
const home = `${process.env.ADAPTER_URL}/approvals`;
const browser = await launch();
try {
  const page = await newVisitor(browser);
  const follow = (name) => page.getByRole("link", { name }).first().click();
  const heading = (name) => page.getByRole("heading", { name, exact: true }).waitFor();

  await page.goto(home);
  await checkLooks(page, "picker");
  await page.getByLabel("Subject").fill("lead-2");
  await page.getByLabel("Claims").fill(JSON.stringify({ groups: ["lead"], tenant: "acme", name: "Support lead" }));
  await press(page, "Sign in");
  await heading("60 waiting calls");
  // The filtered queue below has the same parts, and axe-core is slow on 60 rows.
  if (process.env.PICTURES) await checkLooks(page, "queue");

  await page.getByLabel("Route").selectOption("support");
  await page.getByLabel("Tool").fill("order_refund_apply");
  await page.getByLabel("Requester").fill("returns desk");
  await press(page, "Filter");
  await heading("15 waiting calls match");
  await follow("order_refund_apply");
  await heading("Arguments");
  await checkLooks(page, "call");

  await page.getByLabel("Comment").fill("a".repeat(2001));
  await press(page, "Approve");
  await page.getByRole("alert").waitFor();
  assert.equal(await page.getByLabel("Comment").inputValue(), "a".repeat(2001));
  await page.getByLabel("Comment").fill("The parcel is back in the warehouse.");
  await press(page, "Approve");
  await heading("14 waiting calls match");
  assert.equal(await page.getByLabel("Requester").inputValue(), "returns desk");
  await checkLooks(page, "filtered");

  await follow("Clear");
  await follow("History");
  await heading("6 decided calls");
  const history = await page.innerText("main");
  for (const part of ["Not sent yet", "Done", "Failed", "The note is locked", "Outcome unknown", "Rejected by Finance lead lead-5"]) {
    assert.ok(history.includes(part), `${part} is not in ${history}`);
  }
  await checkLooks(page, "history");

  await page.goto(`${home}/${awkwardCall}`);
  await page.getByLabel("Comment").fill("Ask what the hidden character is for.");
  await page.evaluate(() => (document.querySelector("main [name=csrf]").value = "stale"));
  await press(page, "Reject");
  await page.getByRole("alert").waitFor();
  assert.equal(await page.locator("img").count(), 0);
  await checkLooks(page, "awkward");

  const cookies = await page.context().cookies();
  await page.context().clearCookies();
  await press(page, "Reject");
  await heading("Your sign-in has ended");
  await checkLooks(page, "ended");
  await page.context().addCookies(cookies);

  await page.goto(`${home}/no-such-call`);
  await heading("You cannot decide this");
  await checkLooks(page, "message");
  await checkSignOut(page);
  await page.getByLabel("Subject").waitFor();
} finally {
  await browser.close();
}
