// What every page must pass: axe-core in both colour schemes, and nothing cut off on a phone or on paper.
import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";

const VIEWS = {
  desktop: { width: 1280, media: "screen", colorScheme: "light" },
  dark: { width: 1280, media: "screen", colorScheme: "dark" },
  phone: { width: 320, media: "screen", colorScheme: "light" },
  // A4 less the usual margins.
  print: { width: 718, media: "print", colorScheme: "light" },
};

/** With PICTURES set to a folder, it also saves each view there as NAME-VIEW.png. */
export async function checkLooks(page, name) {
  // The driver's own evaluation is exempt from the page's content security policy; a script tag is not.
  await page.evaluate(axe.source);
  for (const [view, { width, ...media }] of Object.entries(VIEWS)) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia(media);
    if (process.env.PICTURES) await page.screenshot({ path: join(process.env.PICTURES, `${name}-${view}.png`), fullPage: true });
    assert.deepEqual(await page.evaluate(cutOff), [], `${name}, ${view}: cut off`);
    if (view !== "print") assert.deepEqual(await page.evaluate(violations), [], `${name}, ${view}: axe-core`);
  }
  await page.setViewportSize({ width: VIEWS.desktop.width, height: 800 });
  await page.emulateMedia({ media: "screen", colorScheme: "light" });
}

async function violations() {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
}

/** Elements that reach past the window, or that hide part of what they hold. */
function cutOff() {
  const forReadersOnly = (element) => element.clientWidth <= 1 && element.clientHeight <= 1 && getComputedStyle(element).position === "absolute";
  const found = [];
  const visit = (element) => {
    if (forReadersOnly(element)) return;
    const { overflowX, overflowY } = getComputedStyle(element);
    const clips = overflowX !== "visible" && !element.matches("input, select, textarea");
    const outside = element.getBoundingClientRect().right > document.documentElement.clientWidth + 1;
    const scrollsOnPaper = matchMedia("print").matches && clips && /auto|scroll/.test(overflowY) && element.scrollHeight > element.clientHeight + 1;
    if (outside || scrollsOnPaper || (clips && element.scrollWidth > element.clientWidth + 1)) found.push(element.outerHTML.slice(0, 200));
    else [...element.children].forEach(visit);
  };
  visit(document.body);
  if (!found.length && document.documentElement.scrollWidth > document.documentElement.clientWidth + 1) found.push("text is wider than the window");
  return found.slice(0, 5);
}
