import type { ReactNode } from "react";
import type { ChannelStatus } from "../../src/channels/status.ts";
import { inWords } from "../components/format.ts";
import { Status } from "../components/status.tsx";

const looksLike = { on: "succeeded", off: "stopped", failed: "failed" } as const;

/** Of a channel or a node. */
export function OnOrOff({ status, children }: { status: ChannelStatus; children?: string }): ReactNode {
  return <Status status={looksLike[status]}>{children ?? inWords(status)}</Status>;
}
