import { expect, test } from "vitest";
import { fault, startTables } from "../../../test/support/tables.ts";
import { saveTable } from "../table-file.ts";
import { readPlace } from "./place.ts";
import { type Sifting, sift } from "./sift.ts";

/** Each call is a load of the rows `(n, ts)`, after the one before. */
async function loads(options: Partial<Sifting> = {}) {
  const { engine, signal, newFile } = await startTables();
  let last: Sifting["last"];
  return (rows: string, columns = "n, ts") =>
    engine.withSession({ signal }, async (session) => {
      const [file, margin] = [newFile(), newFile()];
      await saveTable(session, `(values ${rows}) t(${columns})`, file);
      const sifted = await sift(session, { file, margin, column: "ts", last, ...options });
      if (sifted.reach) last = { reach: sifted.reach, margin };
      const taken = await session.all<{ n: unknown }>(`select n from '${file}'`);
      return { ...sifted, taken: taken.map(({ n }) => Number(n)) };
    });
}

test("64-bit numbers are exact, and rows that are alike or have no place are each loaded once", async () => {
  const load = await loads({ initial: readPlace("9007199254740993") });
  const first = "(1.5, 9007199254740992), (2.5, 9007199254740993), (3.5, null)";
  expect(await load(first)).toMatchObject({ taken: [2.5, 3.5], reach: { value: "9007199254740993" } });
  expect(await load(`${first}, (2.5, 9007199254740993), (4.25, null)`)).toMatchObject({ taken: [2.5, 4.25] });
  expect(await load(first)).toMatchObject({ taken: [], reach: null });
});

test("a margin outlasts a file without its rows and a new column, and says when it cannot be used", async () => {
  const load = await loads({ lookback: { scale: "time", amount: 60_000 } });
  const [one, two] = ["1, '2026-03-01 10:00:00.000001'", "2, '2026-03-01T12:00:00+02:00'"];
  expect((await load(`(${one})`)).reach).toMatchObject({ floor: "2026-03-01T09:59:00.000001Z" });
  expect(await load(`(${two})`)).toMatchObject({
    taken: [2],
    reach: { value: "2026-03-01T10:00:00.000001Z" },
  });
  const three = "3, '2026-03-01 10:00:30'";
  expect((await load(`(${one}, 0), (${two}, 0), (${three}, 0)`, "n, ts, extra")).taken).toEqual([3]);
  expect(await load(`(${three}), (4, '2026-03-02')`)).toMatchObject({ taken: [4], lost: ["extra"] });
  await expect(load("(5, 'soon')")).rejects.toMatchObject(fault("invalid-value", /holds the text "soon"/));
  await expect(load("(5, 1e30)")).rejects.toMatchObject(fault("invalid-value", /28 digits/));
  await expect(load("(5, 17)")).rejects.toMatchObject(fault("invalid-value", /holds numbers, but its mark/));
});

test("a row is known again after a new one has changed the types of its columns", async () => {
  const load = await loads();
  const columns = "n, ts, price, paid, day";
  await load("(1, date '2026-03-01', 19.9, timestamptz '2026-02-01 08:00:00.5', date '2026-02-01')", columns);
  const old = "(1, '2026-03-01T01:00:00+01:00', '19.90', '2026-02-01T08:00:00.500Z', timestamp '2026-02-01')";
  expect((await load(`${old}, ${old.replace("19.90", "199")}`, columns)).rows).toBe(1);
});

test.each(["timestamp_ns", "timestamptz_ns"])("a column of %s bears a mark", async (type) => {
  const load = await loads();
  const [one, two] = [1, 2].map((n) => `(${n}, '2026-03-01 10:00:00.00000100${n}'::${type})`);
  expect((await load(`${one}`)).reach).toMatchObject({ value: "2026-03-01T10:00:00.000001Z" });
  expect((await load(`${one}, ${two}`)).taken).toEqual([2]);
});

test("a margin past its limit is narrowed, and repeats nothing", async () => {
  const load = await loads({ lookback: { scale: "number", amount: 10 }, mostMarginRows: 2 });
  const rows = "(1, 5), (2, 6), (3, 6), (4, 7)";
  expect(await load(rows)).toMatchObject({ isNarrowed: true, reach: { floor: "6.0000000001" } });
  expect(await load(`${rows}, (5, 7)`)).toMatchObject({ taken: [5], isNarrowed: false });
});
