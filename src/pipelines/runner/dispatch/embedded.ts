import type { Queries } from "../../../database/schema.ts";
import { claimSteps, type Duty, readySteps } from "../due.ts";
import type { Jobs } from "../jobs.ts";
import type { Transact } from "../ledger.ts";
import type { Dispatch } from "./dispatch.ts";

/** Claims steps in the transaction that made them ready, so that a step costs one commit and not two. */
export function embeddedDispatch(queries: Queries, duty: Duty, jobs: Jobs, transact: Transact): Dispatch {
  let isClosed = false;
  const goesOn = (): boolean => !isClosed;
  const room = (): number => (isClosed ? 0 : duty.slots - jobs.slotsTaken);
  return {
    // Steps are claimed as they become ready, so a look after every commit would find nothing.
    restMs: 20,
    async handOut(ledger): Promise<void> {
      if (room() <= 0) return;
      for (const claimed of await claimSteps(ledger, duty, room())) void jobs.start(ledger, claimed, goesOn);
    },
    async lookForWork(): Promise<void> {
      if (room() > 0 && (await readySteps(queries, duty, 1)).length > 0) await transact(async () => {});
    },
    async close(): Promise<void> {
      isClosed = true;
    },
  };
}
