import { createContext, use } from "react";
import type { Output } from "./client.ts";

/** A context rather than a query, which would cost too much in every row of a list. */
export const SessionContext = createContext<Output<"GET /session"> | null>(null);

/** Who is signed in. */
export function useSession(): Output<"GET /session"> {
  const session = use(SessionContext);
  if (!session) throw new Error("useSession needs the Shell above it.");
  return session;
}
