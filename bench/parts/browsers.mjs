import { once } from "node:events";
import { get } from "node:http";
import { chromium } from "@playwright/test";
import { launchOptions } from "../../scripts/chromium.mjs";

/** The stream of events that every open page holds. The caller destroys it. */
export async function openEvents({ url, token }) {
  const request = get(`${url}/api/v1/events`, { headers: { authorization: `Bearer ${token}` } });
  const [response] = await once(request, "response");
  if (response.statusCode !== 200) throw new Error(`The events answered ${response.statusCode}`);
  return response;
}

/** Lends `use` a signed-in Chromium. An error in any of its pages fails the measurement. */
export async function withBrowser({ url, api }, use) {
  const user = { name: `onlooker-${Date.now()}`, password: crypto.randomUUID() };
  await api("POST /users", { ...user, grants: [{ role: "operator", projects: "all" }] });
  const browser = await chromium.launch(launchOptions);
  try {
    const context = await browser.newContext({ baseURL: url, viewport: { width: 1280, height: 800 } });
    await context.request.post("/api/v1/session", { data: user, failOnStatusCode: true });
    const errors = [];
    context.on("weberror", (event) => errors.push(event.error()));
    const result = await use(context);
    if (errors.length > 0) throw errors[0];
    return result;
  } finally {
    await browser.close();
  }
}

/** Runs `use` while Chromium shows each path. At the end each page must still show its text. */
export function withPages(server, textByPath, use) {
  return withBrowser(server, async (context) => {
    const texts = [];
    for (const [path, text] of Object.entries(textByPath)) {
      const page = await context.newPage();
      await page.goto(path);
      texts.push(page.getByText(text).first());
    }
    const result = await use();
    for (const text of texts) await text.waitFor();
    return result;
  });
}
