import { type Project, readProject } from "../../workspace/catalog.ts";
import { readSecrets } from "../../workspace/secrets.ts";
import type { RunRecord } from "../machine/state.ts";
import type { Bench } from "./bench.ts";

/** The secrets and settings that steps run with. Those that one commit starts share one reading of them. */
export class Surroundings {
  readonly #bench: Bench;
  readonly #projects = new Map<string, Promise<Project>>();
  #secrets: Promise<Record<string, string>> | undefined;

  constructor(bench: Bench) {
    this.#bench = bench;
  }

  secrets(): Promise<Record<string, string>> {
    this.#secrets ??= readSecrets(this.#bench.workspaceFolder, this.#bench.environmentSecrets);
    return this.#secrets;
  }

  /** A reading that fails is not kept, so that it can be tried again. */
  project({ project, environment }: RunRecord): Promise<Project> {
    const key = environment === null ? project : `${project}/${environment}`;
    let reading = this.#projects.get(key);
    if (!reading) {
      reading = readProject(this.#bench.database.queries, project, environment);
      reading.catch(() => this.#projects.delete(key));
      this.#projects.set(key, reading);
    }
    return reading;
  }
}
