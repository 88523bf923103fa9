// From the link in an alert, through signing in, to a slot that has succeeded.
const { paths, refreshUntil, signIn, site, withPage } = require("./chromium");

withPage({}, async (page) => {
  await page.goto(site + paths[0]);
  await signIn(page);
  await page.getByText("task load failed").waitFor();
  await page.getByRole("link", { name: "Recover" }).tap();
  await page.getByText("This runs load, report.").waitFor();
  // A double tap: the second comes while the first is on its way.
  await page.getByRole("button", { name: "Recover" }).evaluate((button) => {
    button.click();
    setTimeout(() => button.click(), 30);
  });
  await page.getByText("GitHub has taken the request").waitFor();
  console.log("asked");
  await refreshUntil(page, page.getByRole("heading", { name: ": succeeded" }));
});
