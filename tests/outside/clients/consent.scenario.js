// The looks of the pages of `sign_in`. Usage: node consent.scenario.js login|token CONSENT_LINK
import { launch, logIn, newVisitor, press } from "./browser.js";
import { checkLooks } from "./looks.js";
import { checkSignOut } from "./sign_out.js";

const [way, link] = process.argv.slice(2);
const browser = await launch();
try {
  const page = await newVisitor(browser);
  await page.goto(link);
  await page.getByRole("heading", { name: "Allow this application" }).waitFor();
  if (way === "token") {
    await page.getByLabel("Your API token").fill("mistyped");
    await press(page, "Allow");
    await page.getByRole("alert").waitFor();
  }
  await checkLooks(page, `consent-${way}`);

  await page.goto(`${process.env.ADAPTER_URL}/approvals`);
  if (way === "token") {
    await page.getByLabel("Your API token").waitFor();
    await checkLooks(page, "token");
  } else {
    await logIn(page, "lead");
    await checkSignOut(page);
    await page.getByLabel("Account").waitFor();
  }
} finally {
  await browser.close();
}
