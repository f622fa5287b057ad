import assert from "node:assert/strict";
import { press } from "./browser.js";

/** Signs out of the approvals page, and holds that nothing but the link signs in again. */
export async function checkSignOut(page) {
  await press(page, "Sign out");
  const visits = [() => page.waitForURL(/logout/), () => page.reload(), () => page.goBack(), () => page.goto(`${process.env.ADAPTER_URL}/approvals`)];
  for (const visit of visits) {
    await visit();
    assert.equal(await page.getByRole("heading").first().innerText(), "You are signed out");
  }
  await page.getByRole("link", { name: "Sign in" }).click();
}
