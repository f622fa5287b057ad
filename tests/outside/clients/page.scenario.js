// A large refund waits, is refused to the wrong people, is approved on the page, and is sent once.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { Assistant } from "./assistant.js";
import { launch, logIn, newVisitor } from "./browser.js";
import { checkSignOut } from "./sign_out.js";

const browser = await launch();
const violations = [];

async function visit(url, account) {
  const page = await newVisitor(browser);
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && violations.push(message.text()));
  await page.goto(url);
  await logIn(page, account);
  await page.waitForURL(url);
  return page;
}

try {
  const assistant = await new Assistant(browser, "agent").connect();
  const ask = async (args) => (await assistant.call("order_refund_apply", args)).structuredContent.error;
  const resume = ({ call_id }) => assistant.call("resume_call", { call_id });
  const iban = "<img src=x>退款\u202e01";
  const refund = await ask({ order_id: "7", amount: 250, iban });
  assert.equal(refund.code, "approval_required");

  for (const [account, heading] of [["agent", "This is your own request"], ["outsider", "You cannot decide this"]]) {
    const page = await visit(refund.approval_url, account);
    assert.equal(await page.getByRole("heading").innerText(), heading);
    assert.doesNotMatch(await page.innerText("body"), /order_refund_apply|acme/);
  }

  const page = await visit(refund.approval_url, "lead");
  const shown = await page.innerText("main");
  for (const part of ["agent", "amount > 100", "POST /orders/7/refunds?tenant_id=acme", "<img src=x>退款U+202E01"]) {
    assert.ok(shown.includes(part), `${part} is not in ${shown}`);
  }
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.evaluate("document.cookie"), "");
  await page.getByLabel("Comment").fill("已核对");
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByText("when the requester resumes").waitFor();
  assert.ok(!(await resume(refund)).isError);
  assert.equal((await resume(refund))._meta.replayed, true);
  await page.reload();
  assert.match(await page.innerText("main"), /Approved and sent[^]*已核对/);

  const second = await ask({ order_id: "8", amount: 900 });
  await page.getByRole("link", { name: "Approvals" }).click();
  await page.getByRole("link", { name: "order_refund_apply" }).click();
  // Characters of four bytes that do not fit in one cookie. Few kinds, since Chromium looks for a font for each.
  const noise = createHash("shake256", { outputLength: 2000 }).digest();
  const comment = String.fromCodePoint(...Array.from(noise, (byte) => 0x20000 + 163 * byte));
  await page.getByLabel("Comment").fill(comment);
  await page.context().clearCookies();
  await page.getByRole("button", { name: "Reject" }).click();
  await page.getByRole("link", { name: "Sign in again" }).click();
  assert.ok((await page.context().cookies()).some(({ name }) => name === "adapter_comments_2"));
  await logIn(page, "lead");
  await page.getByText("Waiting for your decision").waitFor();
  assert.equal(await page.getByLabel("Comment").inputValue(), comment);
  await page.getByRole("button", { name: "Reject" }).click();
  await page.getByRole("status").getByText("Rejected").waitFor();
  assert.equal((await resume(second)).structuredContent.error.code, "approval_rejected");

  await checkSignOut(page);
  await page.getByLabel("Account").waitFor();
  assert.deepEqual(violations, []);
  await assistant.client.close();
} finally {
  await browser.close();
}
