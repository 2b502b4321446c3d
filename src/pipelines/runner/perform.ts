import { FaultError } from "../../fault.ts";
import type { Json, JsonObject } from "../../json.ts";
import { Refusal } from "../../refusal.ts";
import type { Project } from "../../workspace/catalog.ts";
import { interpolate } from "../../workspace/expressions/evaluate.ts";
import { Redactor } from "../../workspace/redactor.ts";
import { parseConfig, resolveConfig } from "../../workspace/resolve-config.ts";
import { resolveConnection } from "../../workspace/resolve-connection.ts";
import { AttemptLog } from "../logs/attempt-log.ts";
import type { Outcome, Report } from "../machine/events.ts";
import { checkOutputSize, fitsSize } from "../machine/value-size.ts";
import type { StepContext } from "../step-type.ts";
import type { Abort } from "./abort.ts";
import type { Bench } from "./bench.ts";
import { childResults } from "./items.ts";
import { type Job, JobTables } from "./job.ts";
import { JobWrites } from "./job-writes.ts";
import { recall } from "./memories.ts";
import { OnDemand } from "./on-demand.ts";
import { patiently } from "./patience.ts";
import { requireProjectFolder } from "./project-folder.ts";
import type { Surroundings } from "./surroundings.ts";

/** The reason for aborting a job when its worker shuts down. */
export const shutdown = new Error("The worker is shutting down");
const longestFaultText = 64 * 1024;

/** Does one job, and says how it went. Never throws, and nothing in the report holds a secret. */
export function perform(job: Job, bench: Bench, around: Surroundings, abort: Abort): Promise<Report> {
  return new Turn(job, bench, abort).report(around);
}

class Turn {
  readonly #job: Job;
  readonly #bench: Bench;
  readonly #abort: Abort;
  readonly #writes: JobWrites;
  readonly #tables: JobTables;
  #redactor = new Redactor([]);
  #log: AttemptLog | undefined;
  #inputs: JsonObject | undefined;
  #details: JsonObject | undefined;

  constructor(job: Job, bench: Bench, abort: Abort) {
    this.#job = job;
    this.#bench = bench;
    this.#abort = abort;
    this.#writes = new JobWrites(job, bench.database, abort);
    this.#tables = new JobTables(job, bench.dataFolder, bench.stepTypes);
  }

  async report(around: Surroundings): Promise<Report> {
    const outcome = await this.#run(around).catch((error: unknown) => this.#failure(error));
    await this.#log?.close();
    this.#writes.close();
    return {
      outcome,
      inputs: this.#inputs,
      details: this.#details,
      madeTable: outcome.kind === "done" && this.#tables.hasMade("rows"),
      madeRejected: this.#tables.hasMade("rejected"),
    };
  }

  async #run(around: Surroundings): Promise<Outcome> {
    const { run, claim, definition, scope } = this.#job;
    const { dataFolder, stepTypes } = this.#bench;
    const type = stepTypes.get(definition.type);
    if (!type)
      throw new FaultError("unknown-type", `This release of Millrace has no step type ${definition.type}.`);

    const secrets = await around.secrets();
    this.#redactor = new Redactor(Object.values(secrets));
    const file = dataFolder.attemptLog(run.id, claim.step, claim.attempt);
    const log = new AttemptLog(file, this.#redactor, { onWrite: () => this.#writes.tell({}) });
    this.#log = log;

    const resolved = resolveConfig(type, definition.config, { secrets, ...scope });
    this.#showInputs(resolved);
    const config = parseConfig(type, resolved);
    if (run.dryRun && definition.outsideEffects) {
      log.info(`Would run ${definition.type} with ${JSON.stringify(this.#inputs)}`);
      return { kind: "rehearsed" };
    }

    const project = await this.#patiently(() => around.project(run));
    requireProjectFolder(project.folder, resolved);
    if (this.#abort.isAborted) throw this.#abort.signal.reason;
    const outcome = await type.run(config, await this.#context(project, secrets, log));
    switch (outcome.kind) {
      case "children":
        return {
          kind: "children",
          of: outcome.of,
          concurrency: outcome.concurrency,
          total: await this.#writes.stageItems(outcome),
        };
      case "wait":
        return { ...outcome, note: this.#redactor.text(outcome.note) };
      case "branch":
        return outcome;
      case "done":
        checkOutputSize(outcome.outputs);
        return Object.assign({}, outcome, {
          outputs: this.#redactor.json(outcome.outputs),
          warning: outcome.warning && this.#redactor.text(outcome.warning),
        });
    }
  }

  async #context(project: Project, secrets: JsonObject, log: AttemptLog): Promise<StepContext> {
    const { run, claim, step, definition, scope } = this.#job;
    const { database, dataFolder, tables, workerFolder } = this.#bench;
    const context: Omit<StepContext, keyof OnDemand> = {
      runId: run.id,
      seriesId: run.seriesId,
      stepId: claim.step,
      attempt: claim.attempt,
      dryRun: run.dryRun,
      project,
      log,
      redact: (text) => this.#redactor.text(text),
      workerFolder,
      progress: (progress) => this.#writes.tell({ progress }),
      detail: (details) => {
        this.#details = { ...this.#details, ...this.#redactor.json(details) };
        this.#writes.tell({ details: this.#details });
      },
      interpolate: (sql) => {
        const statement = interpolate(sql, scope);
        if (statement.values.length > 0) this.#showInputs({ ...this.#inputs, parameters: statement.values });
        return statement;
      },
      file: (path) => definition.files[path] ?? "",
      connection: (name) => resolveConnection(project, name, secrets),
      tables,
      upstreamTables: () => this.#tables.upstream(),
      table: (name) => this.#tables.file(name),
      newTable: (part = "rows") => this.#tables.create(part),
      memo: await this.#writes.readMemo(),
      saveMemo: (memo) => this.#writes.saveMemo(memo),
      recall: (keys) => this.#patiently(() => recall(database.queries, run, claim.step, keys)),
      part: run.kind === "script" ? run.inputs.script : undefined,
      children:
        step.wait?.for === "summary"
          ? childResults(database.queries, { runId: run.id, stepId: claim.step }, this.#abort.signal)
          : undefined,
      store: { database, dataFolder },
    };
    return Object.assign(new OnDemand(this.#job, this.#abort), context);
  }

  #patiently<T>(read: () => Promise<T>): Promise<T> {
    return patiently(read, this.#abort);
  }

  #showInputs(inputs: JsonObject): void {
    const shown = Object.entries(inputs).map(([key, value]): [string, Json] => [
      key,
      fitsSize(value) ? value : "(over 1 MB, not kept)",
    ]);
    this.#inputs = this.#redactor.json(Object.fromEntries(shown));
    this.#writes.tell({ inputs: this.#inputs });
  }

  #failure(error: unknown): Outcome {
    if (this.#abort.signal.reason === shutdown) return { kind: "interrupted" };
    const text = (raw: string): string => this.#redactor.text(raw).slice(0, longestFaultText);
    if (error instanceof FaultError || error instanceof Refusal) {
      const { detail = "", outputs, retryAfterMs } = error instanceof FaultError ? error.extras : {};
      const fault = { code: text(error.code), reason: text(error.message), detail: text(detail) };
      return {
        kind: "failed",
        fault,
        retryAfterMs,
        outputs: outputs && fitsSize(outputs) ? this.#redactor.json(outputs) : undefined,
      };
    }
    const { message, stack } = error instanceof Error ? error : new Error(String(error));
    if (!this.#abort.isAborted)
      this.#bench.onError(Object.assign(new Error(text(message)), { stack: text(stack ?? message) }));
    return { kind: "failed", fault: { code: "unexpected", reason: text(message), detail: "" } };
  }
}
