import type { Database } from "../../../database/database.ts";
import type { JobPool } from "../../../workers/job-pool.ts";
import { addJobs, lostAmong, type QueuedJob, releaseJobsOf } from "../../../workers/job-queue.ts";
import { claimSteps, type Duty, readySteps } from "../due.ts";
import type { StepKey } from "../items.ts";
import type { Jobs } from "../jobs.ts";
import type { ReadyStep, Transact } from "../ledger.ts";
import type { Dispatch } from "./dispatch.ts";

const sweepEveryMs = 900;
/** The oldest, which a step whose job is lost soon is among. */
const stepsPerSweep = 200;

interface Parts {
  database: Database;
  url: string;
  duty: Duty;
  jobs: Jobs;
  transact: Transact;
  onError(error: unknown): void;
}

/**
 * Hands steps to workers through graphile-worker. A job only invites a worker to claim a step, whose row stays
 * the truth: so a job too many finds nothing to claim, and one that is lost is added again.
 */
export function graphileDispatch({ database, url, duty, jobs, transact, onError }: Parts): Dispatch {
  let pool: JobPool | undefined;
  let enrolledPool: string | undefined;
  let isClosed = false;
  let sweptAt = -Infinity;

  async function take(step: unknown): Promise<void> {
    const claiming = transact(async (ledger) => {
      const hasRoom = !isClosed && jobs.slotsTaken < duty.slots;
      const claims = hasRoom ? await claimSteps(ledger, duty, 1, step as StepKey) : [];
      return claims.map((claimed) => jobs.start(ledger, claimed));
    });
    // The job ends before the step's report is committed, so that the next claim can share that commit.
    await claiming.then((performing) => Promise.all(performing), onError);
  }

  async function openPool(): Promise<void> {
    const { JobPool, migrateJobQueue } = await import("../../../workers/job-pool.ts");
    await migrateJobQueue(url);
    if (isClosed) return;
    const tasks = Object.fromEntries([null, ...duty.tags].map((tag) => [taskFor(tag), take]));
    pool = new JobPool(url, duty.slots, tasks);
  }

  /** Whoever finds this worker dead releases the jobs of the pool that is on the roll. */
  async function enrol(jobPool: string): Promise<void> {
    await database.write(async ({ queries }) => {
      if (enrolledPool) await releaseJobsOf(queries, enrolledPool);
      await queries.updateTable("workers").set({ jobPool }).where("id", "=", duty.worker).execute();
    });
    enrolledPool = jobPool;
  }

  return {
    // Every process hears of every commit, and each look costs it round trips.
    restMs: 200,
    handOut: ({ queries, readied }) => addJobs(queries, readied.map(jobFor)),
    async lookForWork(): Promise<void> {
      if (isClosed || duty.slots === 0 || performance.now() - sweptAt < sweepEveryMs) return;
      sweptAt = performance.now();
      if (!pool?.isOpen) await openPool();
      if (pool && pool.id !== enrolledPool) await enrol(pool.id);
      const ready = await readySteps(database.queries, duty, stepsPerSweep);
      const lost = await lostAmong(database.queries, ready.map(jobFor));
      if (lost.length > 0) await database.write(({ queries }) => addJobs(queries, lost));
      const wanted = Math.min(duty.slots - jobs.slotsTaken, ready.length);
      if (wanted > 0) pool?.nudge(wanted);
    },
    async close(): Promise<void> {
      isClosed = true;
      await pool?.close();
    },
  };
}

function taskFor(tag: string | null): string {
  return tag === null ? "step" : `step:${tag}`;
}

function jobFor({ runId, stepId, runsOn }: ReadyStep): QueuedJob {
  return { task: taskFor(runsOn), key: `${runId}/${stepId}`, payload: { runId, stepId } };
}
