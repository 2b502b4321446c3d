import type { Queries } from "../../database/schema.ts";
import { together } from "../../database/together.ts";
import type { Changes } from "../machine/events.ts";
import type { RunRecord, RunState, StepState } from "../machine/state.ts";
import { applyChanges } from "../machine/transition.ts";
import { saveActivity, saveAttempts, saveRun, saveSteps } from "./save.ts";

/** What has happened to a run in memory, and not yet in the store. However many decisions it holds, it is one write. */
export class Unsaved {
  readonly #state: RunState;
  readonly #storedRun: RunRecord | undefined;
  /** Those that have changed, as the store has them. */
  readonly #storedSteps = new Map<string, StepState | undefined>();
  readonly #changes: Changes[] = [];

  constructor(state: RunState, { isNew = false } = {}) {
    this.#state = state;
    this.#storedRun = isNew ? undefined : state.run;
  }

  apply(changes: Changes): void {
    for (const stepId of changes.removedSteps) this.#noteStored(stepId);
    for (const { stepId } of changes.steps) this.#noteStored(stepId);
    applyChanges(this.#state, changes);
    this.#changes.push(changes);
  }

  async save(queries: Queries): Promise<void> {
    if (this.#changes.length === 0) return;
    const { run, steps } = this.#state;
    await together(queries, [
      () => saveRun(queries, run, this.#storedRun),
      () => saveSteps(queries, run.id, steps, this.#storedSteps),
      () => saveAttempts(queries, run.id, this.#changes),
      () => saveActivity(queries, run.id, this.#changes),
    ]);
  }

  #noteStored(stepId: string): void {
    if (!this.#storedSteps.has(stepId)) this.#storedSteps.set(stepId, this.#state.steps.get(stepId));
  }
}
