import { Button, CloseButton } from "@mantine/core";
import { IconCopy } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useLacks } from "../api/use-permission.ts";
import { ActionButton } from "../components/action.tsx";
import { counted } from "../components/format.ts";
import layout from "../components/list-page.module.css";
import { useOverlays } from "../components/overlays.tsx";
import type { Ticks } from "../components/ticks.tsx";
import { permissionFor } from "../run-actions/allowed.ts";
import { BulkDialog } from "../run-actions/bulk-dialog.tsx";
import { verbs } from "../run-actions/verbs.ts";
import { useRunCount } from "./run-tabs.tsx";
import { useCopy } from "./use-copy.ts";

interface BulkBarProps {
  search: string;
  /** The search has a value that names nothing, and so matches more than was meant. */
  flawed: boolean;
  ticks: Ticks;
  onDone(): void;
}

export function BulkBar({ search, flawed, ticks, onDone }: BulkBarProps): ReactNode {
  const lacks = useLacks();
  const { open } = useOverlays();
  const copy = useCopy();
  const matching = useRunCount(search);
  const { target } = ticks;
  if (!target) return null;
  const unsafe = flawed && !target.ids ? "Correct the underlined part of the search first." : undefined;

  return (
    <div className={layout.bulk} role="toolbar" aria-label="Ticked runs">
      <b>{target.ids ? counted(target.ids.length, "run") : `All ${matching} matching`}</b>
      {target.ids && (
        <Button variant="subtle" onClick={ticks.tickAll}>
          Tick all {matching}
        </Button>
      )}
      {(["continue", "rerun", "stop", "dismiss", "delete"] as const).map((verb) => (
        <ActionButton
          key={verb}
          action={{
            ...verbs[verb],
            whyNot: lacks(permissionFor(verb)) ?? unsafe,
            perform: () => open(<BulkDialog verb={verb} target={target} onDone={onDone} />),
          }}
        />
      ))}
      {target.ids && (
        <ActionButton
          action={{ label: "Copy ids", icon: IconCopy, perform: () => copy(target.ids.join(" ")) }}
        />
      )}
      <CloseButton aria-label="Clear the ticks" onClick={ticks.clear} />
    </div>
  );
}
