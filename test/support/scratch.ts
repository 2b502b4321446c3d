import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export type Files = Record<string, string | Uint8Array>;

export async function saveFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content);
  }
}

/** A workspace of one project, `Test`, unless the files bring a project.yaml of their own. */
export async function makeScratch(files: Files = {}) {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "millrace-test-")));
  const path = (name: string) => join(folder, name);
  const write = (more: Files) => saveFiles(folder, more);
  const read = (name: string) => readFile(path(name), "utf8");
  const hasProject = Object.keys(files).some((name) => name.endsWith("project.yaml"));
  await write(hasProject ? files : { "project.yaml": "project: Test\n", ...files });
  return {
    folder,
    path,
    write,
    read,
    /** The lines of a file that commands append to; none while it does not exist. */
    lines: async (name: string) => (await read(name).catch(() => "")).split("\n").filter(Boolean),
    remove: () => rm(folder, { recursive: true, force: true, maxRetries: 5 }),
  };
}
