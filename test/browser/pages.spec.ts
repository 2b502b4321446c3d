import { expect } from "@playwright/test";
import { partsOf, test } from "./fixtures.ts";

const fetching = `
pipeline: fetch
steps:
  - { id: download, type: command, run: "test -e mended" }
`;

const report = `
pipeline: report
inputs: { least: { type: number, default: 0 } }
steps:
  - { id: orders, type: read, path: orders.csv }
  - { id: large, type: sql, file: large.sql }
`;

test("the Overview groups runs by cause, and continues a group at once", async ({ page, site }) => {
  const { panel, dialog, button } = partsOf(page);
  const causes = panel("Needs attention").getByRole("listitem");
  await site.open("/");
  await expect(panel("Needs attention")).toContainText("No failed or suspended run");

  await site.write({
    "fetch.yaml": fetching,
    "typo.yaml": "pipeline: typo\nsteps:\n  - { id: a, type: comand }\n",
  });
  await expect(panel("Definition problems")).toContainText(/typo\.yaml:3:20.*Did you mean command/);
  await Promise.all([site.run("fetch"), site.run("fetch"), site.run("fetch"), site.start("slow")]);
  await expect(causes).toHaveText([/fetch \/ download.*exit-code.*3 runs/]);
  await expect(panel("Running")).toContainText("slow-");
  await page.keyboard.press("j");
  await expect(causes).toHaveAttribute("aria-current");
  await page.keyboard.press("j");
  await expect(panel("Running").getByRole("listitem")).toHaveAttribute("aria-current");
  await page.keyboard.press("Enter");
  await expect(partsOf(page).status).toHaveText("Running");
  await page.goBack();

  await causes.hover();
  await site.run("broken");
  await button("1 new cause").click();
  await expect(causes).toHaveText([/The warehouse is closed/, /3 runs/]);
  await causes.first().getByText("Dismiss").click();
  // The line keeps its place, so a second click cannot dismiss the next cause.
  await expect(panel("Needs attention").locator("li[inert]")).toContainText("The warehouse is closed");
  await site.run("broken");
  await page.mouse.move(0, 0);
  await expect(causes).toHaveText([/The warehouse is closed/, /3 runs/]);

  await site.write({ mended: "", "typo.yaml": "pipeline: typo\nsteps: [{ id: a, type: wait, for: 1s }]\n" });
  await button("Continue all").click();
  await dialog.getByLabel(/Go on where a later run has succeeded/).check();
  await button("Continue 3 runs").click();
  await expect(causes).toHaveText([/The warehouse is closed/]);
  await expect(panel("Definition problems")).toHaveCount(0);
  await expect(panel("The last 24 hours")).toContainText(/3 succeeded.*1 running.*2 failed/);

  await panel("The last 24 hours")
    .getByRole("link", { name: /failed/ })
    .click();
  await expect(partsOf(page).rows.first()).toContainText("broken-");
});

test("a pipeline shows its steps by run, and what differs between its versions", async ({ page, site }) => {
  const { panel, dialog, button, status } = partsOf(page);
  const query = "select *\nfrom orders\nwhere amount > 10\n";
  await site.write({ "large.sql": query, "report.yaml": report });
  await site.open("/pipelines");
  await page.getByLabel("Search pipelines").fill("repo");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("table").locator("tbody tr")).toHaveText([/Shop/, /report.*No runs/]);
  await page.getByRole("link", { name: "report" }).click();
  await button("Run it now").click();
  await dialog.getByRole("button", { name: "Run", exact: true }).click();
  await expect(status).toHaveText("Succeeded");

  await page.getByRole("link", { name: "Shop / report" }).click();
  await site.write({ "large.sql": query.replace("amount", "price") });
  await expect(page.getByText("· version 2")).toBeVisible();
  await site.run("report");
  await expect(
    panel("Steps by run").getByRole("img", { name: "large in report-1: Succeeded" }),
  ).toBeVisible();
  await expect(
    panel("Steps by run").getByRole("link", { name: "large in report-2: Failed" }),
  ).toHaveAttribute("href", "/runs/2?step=large");
  await expect(panel("Rows read").getByRole("img", { name: "report-1, succeeded: 3" })).toBeVisible();

  await page.getByRole("tab", { name: "Versions" }).click();
  await expect(panel("Version 2")).toContainText(
    /report\.yaml unchanged.*-where amount > 10.*\+where price > 10/s,
  );
  await site.write({ "large.sql": query });
  await expect(page.getByRole("navigation", { name: "Versions" }).getByRole("link")).toHaveText([
    /^Version 2(?!in service)/,
    /^Version 1in service/,
  ]);
  await expect(panel("Version 1")).toContainText("it is in service again");
});

test("a scheduled run names its schedule, and is linked both ways with its follow-up", async ({
  page,
  site,
}) => {
  const { rows } = partsOf(page);
  await site.write({
    "pulse.yaml": `
pipeline: pulse
schedules: [{ name: often, cron: "* * * * * *", onSuccess: quick }]
steps: [{ id: rest, type: wait, for: 1ms }]
`,
  });
  await site.open("/runs?q=quick");
  await rows.first().getByRole("link").click();
  await page.getByRole("link", { name: /^Follows run/ }).click();
  await expect(page.getByText("by the schedule often")).toBeVisible();
  await expect(page.getByRole("link", { name: /^Followed by run/ })).toBeVisible();

  await site.open(`/runs?selected=${page.url().match(/runs\/(\d+)/)[1]}`);
  await expect(page.getByRole("complementary")).toContainText(/Scheduleoften.*Follow-upsrun \d+/);
});
