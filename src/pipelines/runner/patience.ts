import { Refusal } from "../../refusal.ts";
import { rest } from "../../rest.ts";

const retryMs = 500;

/** Tries again for as long as the store is away, so that its restart or a full disk fails no step. */
export async function patiently<T>(use: () => Promise<T>, until: { signal: AbortSignal }): Promise<T> {
  for (;;) {
    try {
      return await use();
    } catch (error) {
      if (!isPassing(error) || !(await rest(retryMs, until.signal))) throw error;
    }
  }
}

export function isPassing(error: unknown): boolean {
  return error instanceof Refusal && error.kind === "unavailable";
}
