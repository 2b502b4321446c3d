import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { Alert } from "../../src/alerts/views.ts";

/** To what the alert is about. */
export function AlertLink({ alert, className }: { alert: Alert; className?: string }): ReactNode {
  const { pathname, searchParams } = new URL(alert.path, location.origin);
  return (
    <Link to={pathname} search={Object.fromEntries(searchParams)} className={className}>
      {alert.title}
    </Link>
  );
}
