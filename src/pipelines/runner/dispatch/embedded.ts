import type { Queries } from "../../../database/schema.ts";
import { claimSteps, type Duty, readySteps } from "../due.ts";
import type { Jobs } from "../jobs.ts";
import type { Transact } from "../ledger.ts";
import type { Dispatch } from "./dispatch.ts";

/** Claims steps in the transaction that made them ready, so that a step costs one commit and not two. */
export function embeddedDispatch(queries: Queries, duty: Duty, jobs: Jobs, transact: Transact): Dispatch {
  let isClosed = false;
  /** Whether a step may be ready that it has not claimed. */
  let hasBacklog = true;
  const goesOn = (): boolean => !isClosed;
  const room = (): number => (isClosed ? 0 : duty.slots - jobs.slotsTaken);
  return {
    // Steps are claimed as they become ready, so a look after every commit would find nothing.
    restMs: 20,
    async handOut(ledger): Promise<void> {
      hasBacklog ||= ledger.readied.length > 0;
      const wanted = room();
      if (wanted <= 0 || !hasBacklog) return;
      const claims = await claimSteps(ledger, duty, wanted);
      hasBacklog = claims.length === wanted;
      for (const claimed of claims) void jobs.start(ledger, claimed, goesOn);
    },
    async lookForWork(): Promise<void> {
      if (hasBacklog && room() <= 0) return;
      if ((await readySteps(queries, duty, 1)).length === 0) return;
      hasBacklog = true;
      if (room() > 0) await transact(async () => {});
    },
    async close(): Promise<void> {
      isClosed = true;
    },
  };
}
