import type { Transaction } from "../../database/group-commit.ts";
import type { JsonObject } from "../../json.ts";
import { findPipeline } from "../../workspace/catalog.ts";
import type { SourceMessage } from "../machine/state.ts";
import { topLevelOrigin } from "./origins.ts";
import type { Runner } from "./runner.ts";
import { submit } from "./slots.ts";

type MessageRequest = SourceMessage & { pipeline: string; inputs: JsonObject };

/** Part of the commit that takes the message off its queue, so that it happens exactly once. */
export function startFromMessage(
  runner: Runner,
  transaction: Transaction,
  { pipeline, inputs, ...message }: MessageRequest,
  environment: string | null,
): Promise<number> {
  return runner.transactIn(transaction, async (ledger) => {
    const version = await findPipeline(ledger.queries, pipeline, [message.project]);
    const request = {
      inputs,
      message,
      label: null,
      trigger: "channel",
      startedBy: `${message.channel}/${message.node}`,
      environment,
      dryRun: false,
      scheduledFor: null,
      consoleUrl: await runner.consoleUrl(),
    } as const;
    return submit(ledger, await topLevelOrigin(ledger.queries, version, request, ledger.now));
  });
}
