import type { Command } from "commander";
import { withClient } from "../client/client.ts";
import { syncAndWarn } from "../client/sync.ts";
import { answerList, everything, readPages } from "../paging.ts";
import { type Settings, settingsOf } from "../settings.ts";
import { dim, stdout } from "../terminal/printer.ts";
import { table } from "../terminal/table.ts";

function list(settings: Settings): Promise<void> {
  return withClient(settings, async (client) => {
    await syncAndWarn(client);
    const pipelines = await readPages(everything, (page) => client.call("GET /pipelines", page));
    const rows = pipelines.items.map(({ project, name, version, inputs, description }) => [
      project,
      name,
      String(version),
      Object.keys(inputs).join(", "),
      dim(description ?? ""),
    ]);
    answerList(
      settings,
      pipelines,
      "There are no pipelines yet. A pipeline is a YAML file beside or below project.yaml.",
      () => table(["project", "pipeline", "version", "inputs", ""], rows, stdout.width),
    );
  });
}

export function addPipelinesCommands(program: Command): void {
  program
    .command("pipelines")
    .description("See the pipelines that can be run")
    .command("list")
    .description("List the pipelines in service, with their inputs")
    .action((_, command) => list(settingsOf(command)));
}
