import { type SqlBool, sql } from "kysely";
import { prepared } from "../../database/prepared.ts";
import type { Queries } from "../../database/schema.ts";
import type { JsonObject } from "../../json.ts";
import { isoTime } from "../../time.ts";
import { selectLastSuccess } from "../history/last-success.ts";
import { isOpenTo } from "../history/visibility.ts";
import type { RunRecord } from "../machine/state.ts";

type Line = Pick<RunRecord, "pipelineId" | "environment">;

const lastOpenSuccess = prepared(
  (queries, run: { pipelineId: number; environment?: string; seriesId?: number; message: string | null }) => {
    const { pipelineId, environment = null, seriesId = null } = run;
    // Outputs that come from a message reach only runs that are masked as those are.
    const among = sql<SqlBool>`${isOpenTo({ seriesId })}
      and (message is null or message ->> 'channelId' = ${run.message} ->> 'channelId')`;
    return selectLastSuccess(queries, [pipelineId], environment, among);
  },
);

/** What a run's expressions read as `previous`. */
export async function previousOf(
  queries: Queries,
  { pipelineId, environment, seriesId, message }: Line & { seriesId: number | null; message: string | null },
): Promise<JsonObject | null> {
  const run = { pipelineId, environment: environment ?? undefined, seriesId: seriesId ?? undefined, message };
  const [last] = (await lastOpenSuccess(queries, run)).rows;
  if (!last) return null;
  const { id, startedAt, scheduledFor, outputs } = last;
  return {
    id,
    startedAt: isoTime(startedAt),
    scheduledFor: isoTime(scheduledFor),
    outputs: JSON.parse(outputs),
  };
}
