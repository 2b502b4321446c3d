import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Refusal } from "../../refusal.ts";
import { Reports } from "./reports.ts";

/** Commits reports of these runs at once. `trouble` is asked about each write. */
async function commitAll(
  runs: { id: number; rootId?: number }[],
  trouble = (_ids: number[]): Error | false => false,
) {
  const writes: number[][] = [];
  const reports = new Reports(
    (work) => nextTurn().then(() => work(undefined)),
    async (_, finished) => {
      const ids = finished.map(({ job }) => job.run.id);
      writes.push(ids);
      const error = trouble(ids);
      if (error) throw error;
    },
  );
  const results = await Promise.allSettled(runs.map((run) => reports.commit({ job: { run } })));
  return { writes, landed: results.map(({ status }) => status === "fulfilled") };
}

test("reports share a write, unless they are from below the same run", async () => {
  const { writes } = await commitAll([{ id: 1 }, { id: 2 }, { id: 3, rootId: 1 }, { id: 4 }]);
  expect(writes).toEqual([
    [1, 2],
    [3, 4],
  ]);
});

test("a report that cannot be taken costs the others nothing", async () => {
  const { landed } = await commitAll(
    [{ id: 1 }, { id: 2 }, { id: 3 }],
    (ids) => ids.includes(2) && new Error("no"),
  );
  expect(landed).toEqual([true, false, true]);
});

test("a store that is away is not asked once for each report", async () => {
  const away = new Refusal("unavailable", "store-unavailable", "Away");
  expect(await commitAll([{ id: 1 }, { id: 2 }], () => away)).toEqual({
    writes: [[1, 2]],
    landed: [false, false],
  });
});
