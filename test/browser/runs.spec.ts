import { expect } from "@playwright/test";
import { partsOf, test } from "./fixtures.ts";

test("a shared link opens the same view", async ({ page, context, site }) => {
  const { search, rows, button } = partsOf(page);
  for (const pipeline of ["broken", "export", "quick"]) await site.run(pipeline);
  await site.open("/runs");
  await page.getByRole("tab", { name: /Needs attention/ }).click();
  await search.fill("exp");
  await expect(rows).toHaveCount(1);
  await button("Steps of export-2").click();
  await rows.nth(2).getByText("Failed", { exact: true }).click();
  await expect(page.getByRole("complementary")).toContainText("export-2 / deliver");

  const other = await context.newPage();
  await other.goto(page.url());
  await expect(partsOf(other).search).toHaveValue("exp");
  await expect(other.getByRole("tab", { selected: true })).toHaveText("Needs attention 1");
  await expect(partsOf(other).rows).toHaveText([/export-2/, /prepare/, /deliver/]);
  await expect(other.getByRole("complementary")).toContainText("export-2 / deliver");
});

test("rows hold still under the pointer, and stay live", async ({ page, site }) => {
  const { rows, button } = partsOf(page);
  const slow = await site.start("slow");
  await site.open("/runs");
  await rows.hover();
  for (const _ of [1, 2, 3]) await site.run("quick");
  await site.call(`POST /runs/${slow.id}/stop`, {});
  await expect(button("3 new runs")).toBeVisible();
  await expect(rows).toHaveText([/slow-1.*Stopped/]);
  await button("3 new runs").click();
  await expect(rows).toHaveCount(4);
});

test("older runs load as one scrolls, and are live too", async ({ page, site }) => {
  const { rows } = partsOf(page);
  const slow = await site.start("slow");
  await Promise.all(Array.from({ length: 130 }, () => site.run("broken")));
  await site.open("/runs");
  await rows.first().hover();
  const oldest = rows.filter({ hasText: "slow-1" });
  await expect(async () => {
    await page.mouse.wheel(0, 5000);
    await expect(oldest).toContainText("Running", { timeout: 200 });
  }).toPass({ intervals: [20] });
  expect(await rows.count()).toBeLessThan(60);
  await site.call(`POST /runs/${slow.id}/stop`, {});
  await expect(oldest).toContainText("Stopped");
});

test("the search box suggests, and marks a value that names nothing", async ({ page, site }) => {
  const { search, rows, button } = partsOf(page);
  for (const pipeline of ["broken", "quick"]) await site.run(pipeline);
  await site.open("/runs");
  await search.fill("status:failed pipeline:");
  await expect(page.getByRole("option")).toHaveText(["broken"]);

  await search.fill("dur");
  await page.getByRole("option", { name: /^duration:/ }).click();
  await page.getByRole("option", { name: /^> x/ }).click();
  await page.keyboard.type("1h");
  await expect(search).toHaveValue("duration:>1h");
  await expect(page.getByText("No run matches")).toBeVisible();

  await search.fill("project:Shpo ");
  await expect(page.getByText("Shpo", { exact: true })).toHaveCSS("text-decoration-style", "wavy");
  await search.press("Escape");
  await expect(rows).toHaveCount(2);
  await page.getByLabel("Tick all matching runs").check();
  await expect(button("Delete")).toHaveAccessibleDescription(/Correct the underlined part/);
});

test("a bulk action on ticked rows lists what it refused", async ({ page, site }) => {
  const { dialog, button } = partsOf(page);
  for (const pipeline of ["broken", "quick", "broken"]) await site.run(pipeline);
  await site.open("/runs");
  await page.getByLabel("Tick broken-1").check();
  await page.getByLabel("Tick quick-2").check();
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await button("Copy ids").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("1 2");
  await button("Tick all 3").click();
  await button("Copy ids").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("3 2 1");
  await page.getByLabel("Tick broken-3").uncheck();
  await button("View logs").click();
  await expect(dialog).toContainText("1 of 2quick-2");
  await button("Next").click();
  await expect(dialog.getByRole("log")).toContainText("The warehouse is closed");
  await page.keyboard.press("Escape");
  await button("Dismiss").click();
  await button("Dismiss 2 runs").click();
  await expect(dialog).toContainText("Dismissed 1 run; 1 refused");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("tab", { name: "Needs attention 1" })).toBeVisible();
});
