// A page follows the relay without disturbing its reader, and says when it cannot.
const assert = require("node:assert/strict");
const { refreshUntil, site, withPage } = require("./chromium");

withPage(async (page) => {
  const job = await page.context().newPage();
  await job.goto(`${site}/jobs/other`);
  await job.getByRole("link", { name: "Pause" }).focus();
  await page.goto(site);
  assert.equal(await page.locator("article a").count(), 2, "one tab stop a job");
  await page.fill("[name=q]", "half typed");
  await page.focus("#job-other a");
  console.log("focused");

  // By its own timer, this once.
  await page.getByRole("heading", { name: "1 job needs a person" }).waitFor();
  assert.deepEqual(await page.locator("article a").allTextContents(), ["other", "daily"]);
  assert.equal(await page.evaluate(() => document.activeElement.closest("article")?.id), "job-other");
  assert.equal(await page.inputValue("[name=q]"), "half typed");
  assert.ok(await page.getByText("This page is stale.").isHidden());
  await refreshUntil(job, job.getByRole("link", { name: "Recover" }));
  assert.equal(await job.evaluate(() => document.activeElement.textContent), "Pause");
  console.log("refreshed");

  await refreshUntil(page, page.getByText("This page is stale."));
  assert.match(await page.title(), /^Stale: /);
});
