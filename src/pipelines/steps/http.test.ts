import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { startEngine, stepOf } from "../../../test/support/workspace.ts";
import { httpStep } from "./http.ts";

const json = { "content-type": "application/json" };

async function serve(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers, socket } = request;
    requests.push({ method, url, headers, socket, body: await text(request), at: Date.now() });
    answer(response, requests.length);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, server, url: `http://127.0.0.1:${server.address().port}` };
}

async function call(keys, text = "") {
  const definition = {
    pipeline: "job",
    inputs: { text: { type: "string" } },
    steps: [{ id: "call", type: "http", ...keys }],
  };
  const engine = await startEngine({
    "job.yaml": JSON.stringify(definition),
    ".env": "MILLRACE_SECRET_KEY=open-sesame\n",
  });
  const run = await engine.run("job", { text });
  return { ...stepOf(run, "call"), engine, run };
}

test("JSON goes both ways, values stay values, and a secret that comes back is redacted", async () => {
  const { url, requests } = await serve((response) =>
    response.writeHead(201, json).end('{"id": 9007199254740993, "echo": "open-sesame"}'),
  );
  const { outputs } = await call(
    {
      url: `${url}/find/\${{ inputs.text }}`,
      headers: { "X-Key": "${{ secrets.KEY }}" },
      body: { name: "${{ inputs.text }}", count: 2 },
    },
    'a/b?"é',
  );
  expect(requests).toMatchObject([
    { method: "POST", url: "/find/a%2Fb%3F%22%C3%A9", headers: { ...json, "x-key": "open-sesame" } },
  ]);
  expect(JSON.parse(requests[0].body)).toEqual({ name: 'a/b?"é', count: 2 });
  expect(outputs).toMatchObject({
    status: 201,
    headers: json,
    body: { id: "9007199254740993", echo: "***" },
  });
});

test("a form is encoded, and a compressed answer in another charset is read", async () => {
  const headers = { "content-type": "text/plain; charset=windows-1252", "content-encoding": "gzip" };
  const { url, requests } = await serve((response) =>
    response.writeHead(200, headers).end(gzipSync(Buffer.of(0x80))),
  );
  const form = { "Content-Type": "application/x-www-form-urlencoded" };
  const { outputs } = await call({ url, method: "delete", headers: form, body: { a: "x&y", b: [1, 2] } });
  expect(requests).toMatchObject([{ method: "DELETE", body: "a=x%26y&b=1&b=2" }]);
  expect(outputs.body).toBe("€");
});

test("an empty answer is no fault for naming a compression", async () => {
  const { url } = await serve((response, count) =>
    response.writeHead(count === 1 ? 204 : 200, { "content-encoding": "gzip" }).end(),
  );
  for (const method of ["post", "head", "get"]) expect((await call({ url, method })).fault).toBeNull();
});

test("retries keep the Idempotency-Key and honour Retry-After; a repeated step gets a new key", async () => {
  const { url, requests } = await serve((response, count) => {
    if (count === 1) response.destroy();
    else if (count === 2) response.writeHead(429, { "retry-after": "1" }).end();
    else response.writeHead(count === 3 ? 500 : 200, json).end('{"error": "busy"}');
  });
  const { fault, outputs, engine, run } = await call({
    url,
    method: "POST",
    retry: { attempts: 3, delay: "1ms" },
  });
  expect(fault).toMatchObject({
    code: "http-status",
    reason: expect.stringContaining("500"),
    detail: '{"error": "busy"}',
  });
  expect(outputs.body).toEqual({ error: "busy" });
  expect(requests[2].at - requests[1].at).toBeGreaterThanOrEqual(990);

  await engine.resume(run.id, { from: ["call"] });
  const keys = requests.map(({ headers }) => headers["idempotency-key"]);
  expect(keys.map((key) => key === keys[0])).toEqual([true, true, true, false]);
});

test("the timeout ends a request whose answer never completes", async () => {
  const { url, requests } = await serve((response) => response.write("slow"));
  expect((await call({ url, timeout: "1s" })).fault.code).toBe("timeout");
  await expect.poll(() => requests[0].socket.destroyed).toBe(true);
});

test.each([
  [
    "is cut short",
    (response) => response.write("half", () => response.destroy()),
    "closed before the answer",
  ],
  ["announces too much", (response) => response.writeHead(200, { "content-length": 2e9 }).write("a"), "1 MB"],
  ["goes on past the limit", (response) => response.write(Buffer.alloc(2e6)), "1 MB"],
  [
    "unpacks past the limit",
    (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(Buffer.alloc(2e7))),
    "1 MB",
  ],
  ["redirects for ever", (response) => response.writeHead(302, { location: "/again" }).end(), "more than 10"],
])("an answer that %s is a fault", async (_, answer, words) => {
  expect((await call({ url: (await serve(answer)).url })).fault.reason).toContain(words);
});

test("a closed port, and TLS to a plain one, are told in plain words", async () => {
  const { url, server } = await serve(() => {});
  expect((await call({ url: url.replace("http", "https") })).fault.reason).toContain("does not speak TLS");
  server.close();
  expect((await call({ url })).fault).toMatchObject({
    code: "unreachable",
    reason: expect.stringContaining("refused"),
  });
});

test("a line break in a header is a fault, and nothing is sent", async () => {
  const { url, requests } = await serve((response) => response.end());
  const { fault } = await call({ url, headers: { "X-Name": "${{ inputs.text }}" } }, "a\r\nX-More: 1");
  expect(fault.reason).toContain("line break");
  expect(requests).toEqual([]);
});

test("credentials follow a redirect within the origin, and no further", async () => {
  const other = await serve((response) => response.end("there"));
  const { url, requests } = await serve((response, count) =>
    response.writeHead(307, { location: count === 1 ? "/next" : other.url }).end(),
  );
  const { outputs } = await call({ url: url.replace("//", "//ann:word@"), headers: { "X-Key": "k" } });
  expect(outputs.body).toBe("there");
  expect(requests[1].headers).toMatchObject({ "x-key": "k", authorization: `Basic ${btoa("ann:word")}` });
  expect(Object.keys(other.requests[0].headers).sort()).toEqual([
    "accept",
    "connection",
    "host",
    "user-agent",
  ]);

  expect((await call({ url, body: { key: "k" } })).fault.code).toBe("redirect");
  expect(other.requests).toHaveLength(1);
});

test.each([
  [301, { method: "POST", body: "work" }],
  [303, { method: "GET", body: "" }],
])("a POST that is redirected with %i goes on as %j", async (status, next) => {
  const { url, requests } = await serve((response, count) =>
    response.writeHead(count === 1 ? status : 200, { location: "/next" }).end(),
  );
  await call({ url, body: "work" });
  expect(requests[1]).toMatchObject(next);
});

test.each([
  [{}, true],
  [{ method: "head" }, true],
  [{ body: {} }, false],
  [{ method: "${{ inputs.method }}" }, false],
])("%j only reads: %s", (config, onlyReads) => {
  expect([httpStep.idempotent(config), httpStep.outsideEffects(config)]).toEqual([onlyReads, !onlyReads]);
});
