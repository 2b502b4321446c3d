import { ActionIcon, Tooltip } from "@mantine/core";
import { IconArrowsDiagonal, IconArrowsDiagonalMinimize2 } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { RunView } from "./selection.ts";

/** Gives one panel the whole page, or gives the page back. */
export function FocusButton({ view, panel }: { view: RunView; panel: "graph" | "log" }): ReactNode {
  const focused = view.address.focus === panel;
  const label = focused ? "Show all panels" : `Enlarge the ${panel}`;
  const Icon = focused ? IconArrowsDiagonalMinimize2 : IconArrowsDiagonal;
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} onClick={() => view.change({ focus: focused ? undefined : panel })}>
        <Icon size={15} aria-hidden />
      </ActionIcon>
    </Tooltip>
  );
}
