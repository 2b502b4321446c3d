import { Button, Menu } from "@mantine/core";
import { IconBell, IconBellOff } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Alert } from "../../src/alerts/views.ts";
import { api } from "../api/client.ts";
import { useLacks } from "../api/use-permission.ts";
import { ActionButton } from "../components/action.tsx";
import classes from "./alerts.module.css";
import { muteLengths } from "./use-alert-actions.ts";

export function MuteButton({ alert: { id, project, mutedUntil } }: { alert: Alert }): ReactNode {
  const whyNot = useLacks()("runs.operate", project);
  const { mutate, isPending, error } = useMutation({
    mutationFn: (length: string | null) =>
      length ? api("POST /alerts/:id/mute", { id, for: length }) : api("POST /alerts/:id/unmute", { id }),
  });
  const look = mutedUntil ? { label: "Unmute", icon: IconBell } : { label: "Mute", icon: IconBellOff };
  return (
    <>
      {mutedUntil || whyNot ? (
        <ActionButton action={{ ...look, whyNot, perform: () => mutate(null) }} loading={isPending} />
      ) : (
        <Menu position="bottom-end">
          <Menu.Target>
            <Button leftSection={<IconBellOff size={15} aria-hidden />} loading={isPending}>
              Mute
            </Button>
          </Menu.Target>
          <Menu.Dropdown>
            <Menu.Label>This alert and later ones like it</Menu.Label>
            {Object.entries(muteLengths).map(([length, label]) => (
              <Menu.Item key={length} onClick={() => mutate(length)}>
                {label}
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
      {error && (
        <p role="alert" className={classes.error}>
          {error.message}
        </p>
      )}
    </>
  );
}
