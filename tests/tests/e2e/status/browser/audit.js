// Holds each page to WCAG 2.2 AA with axe, in both colour schemes, on a small phone and on a desktop.
const assert = require("node:assert/strict");
const axe = require("axe-core");
const { PHONE, paths, save, signIn, site, withPage } = require("./chromium");

const RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];
const DESKTOP = { width: 1240, height: 760 };

// Runs in the page. A panel clips what is too wide for it, so the page's own width would not tell.
// Axe excuses a small target that has room around it, which a thumb does not.
function measure() {
  const failing = (fault, selector, isBad) =>
    [...document.querySelectorAll(selector)]
      .filter((it) => it.checkVisibility() && isBad(it.getBoundingClientRect()))
      .map((it) => `${fault}: ${it.outerHTML.slice(0, 200)}`);
  const under = (size) => (box) => Math.min(box.width, box.height) < size - 0.5;
  return [
    ...failing("too wide", "body *", (box) => box.right > innerWidth + 0.5),
    ...failing("too small", "a, button, input", under(24)),
    ...failing("too small", ".button, main :is(button, input, select)", under(44)),
  ];
}

async function faults(page) {
  const { violations, incomplete } = await page.evaluate(
    (runOnly) => axe.run({ runOnly, resultTypes: ["violations", "incomplete"], preload: false }),
    RULES,
  );
  // What axe could not judge has not passed.
  const lines = (rule) => rule.nodes.map((node) => `${rule.id}: ${node.html}: ${node.failureSummary}`);
  return [...[...violations, ...incomplete].flatMap(lines), ...(await page.evaluate(measure))];
}

withPage(async (page) => {
  const found = [];
  const audit = async (name) => {
    await page.evaluate(axe.source);
    for (const size of [DESKTOP, PHONE]) {
      await page.setViewportSize(size);
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        await page.evaluate(() => scrollTo(0, 0));
        const view = `${size.width}-${colorScheme}-${name}`;
        found.push(...(await faults(page)).map((fault) => `${view}: ${fault}`));
        await save(page, view);
      }
    }
  };
  await page.goto(`${site}/sign-in`);
  await audit("sign-in");
  await signIn(page);
  for (const path of paths) {
    await page.goto(site + path);
    await audit(path);
  }
  await page.goto(`${site}/?q=stock`);
  await page.uncheck("#follow input");
  await audit("stale");
  assert.equal(found.join("\n"), "");

  await page.evaluate(() => {
    document.querySelector("h2").style.color = "#333";
    document.querySelector(".legend").style.width = "400px";
    document.querySelector(".main").style.cssText = "min-height: 0; padding: 0";
  });
  assert.match((await faults(page)).join("\n"), /color-contrast[^]*too wide[^]*too small/, "the audit sees nothing");
});
