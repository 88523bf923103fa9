// From the link in an alert, through signing in, to a slot that has succeeded.
const assert = require("node:assert/strict");
const { createServer } = require("node:http");
const { paths, refreshUntil, save, signIn, site, withPage } = require("./chromium");

// Another port of the same host is the hardest case: the browser sends it the cookie too.
async function postFromAnotherSite(page) {
  const ticket = await page.inputValue("[name=ticket]");
  const form = `<form method="post" action="${page.url()}"><button name="ticket" value="${ticket}">Go</button></form>`;
  const server = createServer((_, reply) => reply.setHeader("content-type", "text/html").end(form));
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening).unref());
  const other = await page.context().newPage();
  await other.goto(`http://127.0.0.1:${server.address().port}/`);
  await other.getByRole("button").tap();
  await other.getByText("That form came from another site").waitFor();
  await other.goto(site + paths[0]);
  assert.ok(await other.getByRole("link", { name: "Recover" }).isVisible(), "it was acted on");
  await other.close();
}

withPage(async (page) => {
  await page.goto(site + paths[0]);
  await signIn(page);
  await page.getByText("task load failed").waitFor();
  await page.getByRole("link", { name: "Recover" }).tap();
  await page.getByText("This runs load, report.").waitFor();
  await postFromAnotherSite(page);
  // A double tap: the second comes while the first is on its way.
  await page.getByRole("button", { name: "Recover" }).evaluate((button) => {
    button.click();
    setTimeout(() => button.click(), 30);
  });
  await page.getByText("GitHub has taken the request").waitFor();
  await save(page, "asked");
  console.log("asked");
  await refreshUntil(page, page.getByRole("heading", { name: ": succeeded" }));
  await save(page, "repaired");
});
