/** Ends a job. Node makes a signal when it is first asked for, and slowly, so this can tell without one. */
export class Abort extends AbortController {
  isAborted = false;

  override abort(reason?: unknown): void {
    this.isAborted = true;
    super.abort(reason);
  }
}
