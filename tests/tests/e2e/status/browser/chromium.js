// Debian's Chromium, as a phone. Each script is given the site's address, a steering token, and paths.
const { execSync } = require("node:child_process");
const { chromium } = require("playwright-core");

const [site, token, ...paths] = process.argv.slice(2);
const PHONE = { width: 320, height: 640 };

async function withPage(work) {
  const executablePath = execSync("command -v chromium").toString().trim();
  const browser = await chromium.launch({ executablePath });
  try {
    const context = await browser.newContext({ baseURL: site, viewport: PHONE, hasTouch: true });
    const page = await context.newPage();
    context.setDefaultTimeout(90_000);
    const complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (line) => line.text().includes("Content Security Policy") && complaints.push(line.text()));
    await work(page);
    if (complaints.length > 0) throw new Error(complaints.join("\n"));
  } finally {
    await browser.close();
  }
}

async function signIn(page) {
  await page.fill("[name=token]", token);
  await Promise.all([page.waitForEvent("load"), page.press("[name=token]", "Enter")]);
}

async function save(page, name) {
  if (!process.env.SCREENSHOTS) return;
  const file = `${await page.getAttribute("html", "lang")}-${name}`.replace(/[^\w-]+/g, "_");
  await page.screenshot({ path: `${process.env.SCREENSHOTS}/${file}.png`, fullPage: true });
}

// What the page does when it comes back into sight, so that no test waits for its timer.
const refresh = (page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));

async function refreshUntil(page, locator) {
  const timer = setInterval(() => refresh(page).catch(() => {}), 300);
  await locator.waitFor().finally(() => clearInterval(timer));
}

module.exports = { PHONE, paths, refreshUntil, save, signIn, site, withPage };
