// Holds each page to WCAG 2.2 AA with axe, in both colour schemes, and to the width of a small phone.
const assert = require("node:assert/strict");
const axe = require("axe-core");
const { PHONE, paths, signIn, site, withPage } = require("./chromium");

const RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];
const DESKTOP = { width: 1240, height: 760 };

async function faults(page) {
  const { violations } = await page.evaluate((runOnly) => axe.run({ runOnly, resultTypes: ["violations"], preload: false }), RULES);
  // A panel clips what is too wide for it, so the page's own width would not tell.
  const tooWide = await page.evaluate(() =>
    [...document.querySelectorAll("body *")].filter((it) => it.getBoundingClientRect().right > innerWidth + 0.5).map((it) => it.outerHTML),
  );
  return [
    ...violations.flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.html}: ${node.failureSummary}`)),
    ...tooWide.map((html) => `too wide: ${html.slice(0, 200)}`),
  ];
}

async function save(page, name) {
  const language = await page.getAttribute("html", "lang");
  for (const size of [DESKTOP, PHONE]) {
    await page.setViewportSize(size);
    const file = `${language}-${size.width}-${name}`.replace(/[^\w-]+/g, "_");
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/${file}.png`, fullPage: true });
  }
}

withPage({}, async (page) => {
  const found = [];
  const audit = async (name) => {
    await page.evaluate(axe.source);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      found.push(...(await faults(page)).map((fault) => `${name}, ${colorScheme}: ${fault}`));
      if (process.env.SCREENSHOTS) await save(page, `${colorScheme}-${name}`);
    }
  };
  await page.goto(`${site}/sign-in`);
  await audit("sign-in");
  await signIn(page);
  for (const path of paths) {
    await page.goto(site + path);
    await audit(path);
  }
  await page.goto(site);
  await page.uncheck("#follow input");
  await audit("stale");
  assert.deepEqual(found, []);

  await page.evaluate(() => {
    document.querySelector("h1").style.cssText = "color: #333; width: 400px";
  });
  assert.match((await faults(page)).join("\n"), /color-contrast[^]*too wide/, "the audit sees nothing");
});
