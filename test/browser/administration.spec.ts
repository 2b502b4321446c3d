import { text } from "node:stream/consumers";
import { expect } from "@playwright/test";
import { partsOf, password, test } from "./fixtures.ts";

test("an administrator grants a new role in one project, and its holder looks after her own access", async ({
  page,
  site,
}) => {
  const { button, dialog } = partsOf(page);
  const main = page.getByRole("main");
  const rows = page.getByRole("table").locator("tbody tr");
  const section = (name) =>
    page.getByRole("navigation", { name: "Administration" }).getByRole("link", { name }).click();
  const session = (token) =>
    page.request.get(`${site.url}/api/v1/session`, { headers: { authorization: `Bearer ${token}` } });

  await site.open("/administration/roles");
  await button("Define a role").click();
  await dialog.getByLabel("Name").fill("night-shift");
  await dialog.getByLabel("runs.operate").check();
  await button("Save").click();
  await expect(page.getByRole("columnheader", { name: "night-shift" })).toBeVisible();

  await section("Users");
  await button("Add a user").click();
  await dialog.getByLabel("Name").fill("grace");
  await dialog.getByLabel("Password", { exact: true }).fill(password);
  await dialog.getByLabel("Role 1", { exact: true }).selectOption("night-shift");
  await dialog.getByRole("combobox", { name: "Projects of role 1" }).fill("Sh");
  await page.getByRole("option", { name: "Shop" }).click();
  await dialog.getByLabel("Name").click();
  await button("Add user").click();
  await expect(rows).toHaveText([/admin in all projects/, /grace.*night-shift in Shop/]);

  await rows.last().hover();
  await site.call("POST /users", { name: "bob", grants: [] });
  await expect(button("1 new user")).toBeVisible();
  await site.call("DELETE /users/bob");
  await expect(button("1 new user")).toBeHidden();
  await expect(rows).toHaveText([/ada/, /grace/]);

  await button("Actions for ada").click();
  await page.getByRole("menuitem", { name: "Remove" }).click();
  await button("Remove 1 user").click();
  await expect(dialog).toContainText("This would leave nobody to manage users");
  await button("Cancel").click();

  await site.start("gated", { inputs: { region: "north" } });
  await section("Workers");
  await expect(main).toContainText("gated-1 / hold");
  await page.getByText("gated-1 / hold").click({ button: "right" });
  await expect(page.getByRole("menuitem")).toHaveText(["Open", "View logs"]);
  await page.keyboard.press("Escape");

  await section("Audit log");
  await page.getByLabel("Search the audit log").fill("night-shift");
  await expect(rows).toHaveText([/users\.add.*grace/, /roles\.add/]);
  const [download] = await Promise.all([page.waitForEvent("download"), button("Export as JSON").click()]);
  expect(JSON.parse(await text(await download.createReadStream())).map(({ action }) => action)).toEqual([
    "audit.export",
    "users.add",
    "roles.add",
  ]);

  await site.call("POST /session", { name: "grace", password });
  await site.open("/administration/users");
  await expect(main).toContainText("Needs the permission users.manage");
  await section("Tokens");
  await button("Make a token").click();
  await dialog.getByLabel("Purpose").fill("Reports");
  await button("Make token").click();
  const token = await dialog.getByRole("textbox", { name: "Token", exact: true }).inputValue();
  expect((await (await session(token)).json()).name).toBe("grace");
  await button("Done").click();
  await button("Actions for Reports").click();
  await page.getByRole("menuitem", { name: "Revoke" }).click();
  await button("Revoke 1 token").click();
  await expect(main).toContainText("No tokens yet");
  expect((await session(token)).status()).toBe(401);

  await button("Account: grace").click();
  await page.getByRole("menuitem", { name: "Change password" }).click();
  await dialog.getByLabel("Current password").fill(password);
  await dialog.getByLabel("New password", { exact: true }).fill("another long one");
  await dialog.getByLabel("New password again").fill("another long one");
  await button("Change password").click();
  await expect(page.getByText("Changed your password.")).toBeVisible();
  await site.call("POST /session", { name: "grace", password: "another long one" });
});

test("the audit log loads older entries as one scrolls, and holds new ones back", async ({ page, site }) => {
  const rows = page.getByRole("table").locator("tbody tr");
  await Promise.all(Array.from({ length: 120 }, () => site.call("POST /tokens", {})));
  await site.open("/administration/audit");
  await rows.first().hover();
  await expect(async () => {
    await page.mouse.wheel(0, 5000);
    await expect(rows.last()).toContainText("users.add", { timeout: 1000 });
  }).toPass();
  await site.run("quick");
  await expect(partsOf(page).button("1 new entry")).toBeVisible();
  await expect(rows.last()).toContainText("users.add");
});
