import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { Output } from "../api/client.ts";
import { anyRun, apiQuery } from "../api/queries.ts";
import { monitorOf } from "../channels/places.ts";
import { NotLoaded } from "../components/empty.tsx";
import { Facts } from "../components/facts.tsx";
import { counted } from "../components/format.ts";
import { Beside, Block, Blocks, Lines, NoLines, PageHeader } from "../components/page.tsx";
import { RunLink } from "../components/run-link.tsx";
import { Status } from "../components/status.tsx";
import { Elapsed, Time } from "../components/time.tsx";

type Process = Output<"GET /workers">["items"][number];

const kinds = { server: "Server", worker: "Worker", command: "Command line" };

function Holdings({ steps, nodes }: Pick<Process, "steps" | "nodes">): ReactNode {
  if (steps.length + nodes.length === 0) return <NoLines>No step or node is running here.</NoLines>;
  return (
    <Lines>
      {steps.map((step) => (
        <li key={`${step.runId}:${step.id}`}>
          <Status status="running" />
          <RunLink id={step.runId} step={step.id} className="name">
            {step.run} / {step.id}
          </RunLink>
          <span className="muted filling">{step.type}</span>
          <Elapsed from={step.startedAt} to={null} />
        </li>
      ))}
      {nodes.map(({ project, channel, id, role, type, isBlocked }) => (
        <li key={`${project}/${channel}/${id}`}>
          <Status status={isBlocked ? "warning" : "succeeded"}>{isBlocked ? "Cannot listen" : "On"}</Status>
          <Link {...monitorOf({ project, channel })} className="name">
            {channel} / {id}
          </Link>
          <span className="muted filling">
            {type} {role}
          </span>
        </li>
      ))}
    </Lines>
  );
}

function Worker({ worker }: { worker: Process }): ReactNode {
  const { id, kind, host, url, tags, slots, slotsInUse, startedAt, seenAt, isLate } = worker;
  const use = slots === 0 ? "Runs no steps" : `${slotsInUse} of ${counted(slots, "slot")} in use`;
  return (
    <Block
      title={`${kinds[kind]} on ${host}`}
      aside={isLate ? <Status status="warning">Not answering</Status> : <span className="muted">{use}</span>}
    >
      <Facts
        facts={[
          ["Process", <code key="id">{id}</code>],
          ["Address", url],
          ["Tags", tags.length > 0 && tags.join(", ")],
          ["Up for", <Elapsed key="up" from={startedAt} to={null} />],
          ["Last heartbeat", seenAt && <Time key="seen" at={seenAt} form="full" />],
        ]}
      />
      <Holdings {...worker} />
    </Block>
  );
}

export function WorkersPanel(): ReactNode {
  // A heartbeat is no event, and neither is the lack of one.
  const query = apiQuery("GET /workers", {}, { ...anyRun, workers: "all" });
  const workers = useQuery({ ...query, refetchInterval: 1000 });
  return (
    <>
      <PageHeader title="Workers" note="The processes that run steps and channel nodes" />
      {workers.data ? (
        <Blocks>
          <Beside>
            {workers.data.items.map((worker) => (
              <Worker key={worker.id} worker={worker} />
            ))}
          </Beside>
        </Blocks>
      ) : (
        <NotLoaded what="the workers" query={workers} />
      )}
    </>
  );
}
