import { useQuery } from "@tanstack/react-query";
import type { Output } from "./client.ts";
import { sessionQuery } from "./queries.ts";

/** Who is signed in. The shell has asked already. */
export function useSession(): Output<"GET /session"> | undefined {
  return useQuery({ ...sessionQuery, refetchOnMount: false }).data ?? undefined;
}
