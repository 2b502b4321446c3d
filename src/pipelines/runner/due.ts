// Finds the work that is due: steps that want a worker, timers, and the attempts of dead workers.
import { type SqlBool, sql } from "kysely";
import { isAmong } from "../../database/conditions.ts";
import { type Prepared, prepared } from "../../database/prepared.ts";
import type { Queries } from "../../database/schema.ts";
import type { Post } from "../../workers/post.ts";
import type { StepKey } from "./items.ts";
import type { Claimed, Ledger, ReadyStep, Transact } from "./ledger.ts";

const timersPerRound = 200;

/** A command works on one top-level run and all below it. The others take whatever no command can. */
export interface Duty extends Pick<Post, "runId" | "slots" | "tags"> {
  worker: string;
}

export interface Timer {
  runId: number;
  stepId: string | null;
  wakeAt: number;
}

type ReadyQuery = Prepared<{ limit: number } & Partial<StepKey>, ReadyStep>;

const readyQueries = new WeakMap<Duty, ReadyQuery>();

function readyQueryFor({ worker, runId, tags }: Duty): ReadyQuery {
  const root = sql`(select coalesce("rootId", id) from runs where runs.id = steps."runId")`;
  const isInReach =
    runId === null
      ? sql`${root} not in (select "runId" from workers where workers."runId" is not null)`
      : sql`${root} = ${runId}`;
  return prepared((queries, { limit, ...only }) =>
    queries
      .selectFrom("steps")
      .select(["runId", "stepId", "runsOn"])
      .where("readyAt", "is not", null)
      .where(sql<SqlBool>`(${isAmong("runsOn", tags)} or ("runsOn" is null and ${isInReach}))`)
      .where(sql<SqlBool>`exists (select 1 from workers where id = ${worker})`)
      .where((columns) => columns.and(only))
      .orderBy("readyAt")
      .limit(limit),
  );
}

/** Oldest first. There are none for a worker that has been taken off the roll. */
export async function readySteps(
  queries: Queries,
  duty: Duty,
  limit: number,
  only?: StepKey,
): Promise<ReadyStep[]> {
  const query = readyQueries.get(duty) ?? readyQueryFor(duty);
  readyQueries.set(duty, query);
  return (await query(queries, { limit, ...only })).rows;
}

export async function claimSteps(
  ledger: Ledger,
  duty: Duty,
  limit: number,
  only?: StepKey,
): Promise<Claimed[]> {
  const ready = await readySteps(ledger.queries, duty, limit, only);
  return ready.length === 0 ? [] : ledger.claim(ready, duty.worker);
}

const stepTimers = prepared((queries, { limit }: { limit: number }) =>
  queries
    .selectFrom("steps")
    .select(["runId", "stepId", "wakeAt"])
    .where("wakeAt", "is not", null)
    .orderBy("wakeAt")
    .limit(limit)
    .$narrowType<{ wakeAt: number }>(),
);

const runTimers = prepared((queries, { limit }: { limit: number }) =>
  queries
    .selectFrom("runs")
    .select(["id as runId", sql<null>`null`.as("stepId"), "wakeAt"])
    .where("wakeAt", "is not", null)
    .orderBy("wakeAt")
    .limit(limit)
    .$narrowType<{ wakeAt: number }>(),
);

/** The soonest timers of steps and runs, due or not. */
export async function nextTimers(queries: Queries, limit: number): Promise<Timer[]> {
  const { rows: ofSteps } = await stepTimers(queries, { limit });
  const { rows: ofRuns } = await runTimers(queries, { limit });
  return [...ofSteps, ...ofRuns].sort((a, b) => a.wakeAt - b.wakeAt);
}

/** Fires those that are due, and says how long it is until the next one is. */
export async function fireTimers(queries: Queries, transact: Transact): Promise<number> {
  const [first] = await nextTimers(queries, 1);
  if (!first || first.wakeAt > Date.now()) return (first?.wakeAt ?? Infinity) - Date.now();
  const due = (await nextTimers(queries, timersPerRound)).filter(({ wakeAt }) => wakeAt <= Date.now());
  await Promise.all(
    due.map(({ runId, stepId }) =>
      transact((ledger) => ledger.apply(runId, { type: "timer", step: stepId })),
    ),
  );
  return 0;
}

const stepsHeldBy = prepared((queries, { worker }: { worker: string }) =>
  queries.selectFrom("steps").select(["runId", "stepId", "attempts", "abort"]).where("worker", "=", worker),
);

export async function claimsOf(
  queries: Queries,
  worker: string,
): Promise<{ runId: number; stepId: string; attempts: number; abort: string | null }[]> {
  return (await stepsHeldBy(queries, { worker })).rows;
}

export async function interruptClaims(ledger: Ledger, worker: string): Promise<void> {
  for (const { runId, stepId, attempts } of await claimsOf(ledger.queries, worker)) {
    const claim = { step: stepId, attempt: attempts, worker };
    await ledger.apply(runId, { type: "reported", claim, report: { outcome: { kind: "interrupted" } } });
  }
}
