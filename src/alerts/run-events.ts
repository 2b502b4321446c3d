import type { Selectable } from "kysely";
import type { Queries } from "../database/schema.ts";
import { visibleRuns } from "../pipelines/history/visibility.ts";
import { runName } from "../pipelines/machine/state.ts";
import { isoTime } from "../time.ts";
import { anyViewer } from "./audience.ts";
import type { Finding } from "./condition.ts";
import type { RunEventsTable } from "./schema.ts";
import type { MeasuredRun } from "./unusual.ts";

export interface RunEvent extends Selectable<RunEventsTable> {
  run: MeasuredRun & { name: string; pipeline: string; scheduledFor: number | null; backfill: 0 | 1 };
}

/** Takes the oldest events off the journal. The run is null when it is gone, is another tool's, or is not for everyone to see. */
export async function takeRunEvents(
  queries: Queries,
  limit: number,
): Promise<(Selectable<RunEventsTable> & { run: RunEvent["run"] | null })[]> {
  const events = await queries.selectFrom("runEvents").selectAll().orderBy("id").limit(limit).execute();
  const last = events.at(-1);
  if (!last) return [];
  await queries.deleteFrom("runEvents").where("id", "<=", last.id).execute();
  const runIds = events.map(({ runId }) => runId);
  const rows = await queries
    .selectFrom("runs")
    .innerJoin("pipelines", "pipelines.id", "runs.pipelineId")
    .select(["runs.id", "namePrefix", "pipelineId", "pipelines.name as pipeline", "environment"])
    .select(["startedAt", "activeMs", "rowsRead", "rowsWritten", "scheduledFor", "backfill"])
    .where("runs.id", "in", runIds)
    .where("kind", "!=", "outside")
    .where(visibleRuns(anyViewer))
    .execute();
  const runs = new Map(rows.map((row) => [row.id, { name: runName(row), ...row }]));
  return events.map((event) => ({ run: runs.get(event.runId) ?? null, ...event }));
}

/** A success in one environment says nothing of another. */
export function threadOf({ run }: RunEvent): string {
  return `${run.pipelineId}/${run.environment ?? ""}`;
}

/** Names the step and the fault's code. A fault's reason and detail can quote rows, and so stay out. */
export function aboutRun(event: RunEvent, happened: string): Finding {
  const { run, faultCode: code, faultSource } = event;
  const steps = faultSource?.split("/").slice(1) ?? [];
  const step = steps.join("/");
  const time = run.backfill ? isoTime(run.scheduledFor) : null;
  return {
    subject: String(run.id),
    thread: threadOf(event),
    runId: run.id,
    title: `${run.name}${time ? `, the backfill for ${time},` : ""} ${happened}${step && ` at step ${step}`}${code ? ` (${code})` : ""}`,
    facts: {
      pipeline: run.pipeline,
      run: run.id,
      ...(run.environment !== null && { environment: run.environment }),
      ...(step && { step }),
      ...(code && { code }),
    },
    path: `/runs/${run.id}${step && `?step=${steps[0]}`}`,
  };
}
