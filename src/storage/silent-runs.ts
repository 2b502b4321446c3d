import { deleteRuns } from "../pipelines/history/delete-run.ts";
import { memberColumns } from "../pipelines/history/run-tree.ts";
import { readRetention } from "../workspace/catalog.ts";
import type { Pruning, Removed } from "./pass.ts";
import { runsPerBatch } from "./run-files.ts";

/** A tool that dies reports no end. Its run goes when nothing has been heard of it for as long as runs are kept. */
export const silentRuns: Pruning = {
  what: "silent outside run",
  async *batches(pass): AsyncGenerator<Removed> {
    const { queries } = pass.database;
    const unended = queries
      .selectFrom("runs")
      .where("slotGroup", "=", "outside")
      .where("status", "in", ["pending", "running"])
      .where("rootId", "is", null);
    for (const { project } of await unended.select("project").distinct().execute()) {
      const retention = await readRetention(queries, project);
      const silent = unended
        .select([...memberColumns, "revision"])
        .where("project", "=", project)
        .where("updatedAt", "<=", pass.now - retention.runs)
        .limit(runsPerBatch);
      for (let runs = await silent.execute(); runs.length > 0; runs = await silent.execute()) {
        const doomed = runs.map((run) => ({ ...run, hasChildren: true }));
        yield { count: (await deleteRuns(pass, doomed, pass.signal)).length, bytes: 0 };
      }
    }
  },
};
