import type { Report } from "../machine/events.ts";
import type { Job } from "./job.ts";
import type { Ledger, Transact } from "./ledger.ts";
import { isPassing } from "./patience.ts";

export interface Finished {
  job: Job;
  report: Report;
  /** Whether the job's slot may pass straight to the next step of its run. */
  goesOn(): boolean;
}

interface Bundle {
  /** By top-level run. */
  members: Map<number, Finished>;
  landed: Promise<void>;
}

/** So that one write does not hold the store for long. */
const mostInBundle = 64;

/**
 * Commits the reports that are waiting as one write, which takes far fewer statements. No two of them are from below
 * the same top-level run, so none can be overtaken by what follows from another.
 */
export class Reports {
  readonly #transact: Transact;
  readonly #take: (ledger: Ledger, finished: Finished[]) => Promise<void>;
  #open: Bundle | undefined;

  constructor(transact: Transact, take: (ledger: Ledger, finished: Finished[]) => Promise<void>) {
    this.#transact = transact;
    this.#take = take;
  }

  async commit(finished: Finished): Promise<void> {
    const { id, rootId } = finished.job.run;
    const { members, landed } = this.#bundleFor(rootId ?? id);
    members.set(rootId ?? id, finished);
    try {
      await landed;
    } catch (error) {
      if (members.size === 1 || isPassing(error)) throw error;
      // Only one of them may be at fault.
      await this.#transact((ledger) => this.#take(ledger, [finished]));
    }
  }

  #bundleFor(rootId: number): Bundle {
    const open = this.#open;
    if (open && open.members.size < mostInBundle && !open.members.has(rootId)) return open;
    const members: Bundle["members"] = new Map();
    const close = (): void => {
      if (this.#open?.members === members) this.#open = undefined;
    };
    const landed = this.#transact((ledger) => {
      close();
      return this.#take(ledger, [...members.values()]);
    });
    // It may be refused before its turn.
    landed.catch(close);
    this.#open = { members, landed };
    return this.#open;
  }
}
