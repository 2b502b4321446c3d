import type { Channel, ChannelNode } from "../../src/channels/views.ts";
import { keyOf } from "../channels/queries.ts";

/** A project's heading, a channel, or one of its nodes. */
export interface Row {
  key: string;
  name: string;
  project: string;
  /** Of a project: its channels on view. */
  members?: Channel[];
  channel?: Channel;
  node?: ChannelNode;
  isOpen: boolean;
}

/** A line break is the one thing that no name holds. */
export function readKeys(list = ""): Set<string> {
  return new Set(list.split("\n").filter(Boolean));
}

export function writeKeys(keys: Iterable<string>): string {
  return [...keys].join("\n");
}

export function namedNodes({ nodes }: Channel): ChannelNode[] {
  return nodes.filter(({ matches }) => matches);
}

/** Projects come in the order of their first channels. */
export function rowsOf(channels: Channel[], open: Set<string>, closed: Set<string>): Row[] {
  const groups = new Map<string, Channel[]>();
  for (const channel of channels) {
    const members = groups.get(channel.project);
    if (members) members.push(channel);
    else groups.set(channel.project, [channel]);
  }

  function channelRows(channel: Channel): Row[] {
    const { project, name } = channel;
    const key = keyOf(channel);
    const named = namedNodes(channel);
    const isOpen = named.length > 0 ? !closed.has(key) : open.has(key);
    const nodes = isOpen ? (named.length > 0 ? named : channel.nodes) : [];
    return [
      { key, name, project, channel, isOpen },
      ...nodes.map((node) => ({
        key: `${key}/${node.id}`,
        name: `${name}/${node.id}`,
        project,
        channel,
        node,
        isOpen: false,
      })),
    ];
  }

  return [...groups].flatMap(([project, members]) => {
    const isOpen = !closed.has(project);
    return [
      { key: project, name: project, project, members, isOpen },
      ...(isOpen ? members.flatMap(channelRows) : []),
    ];
  });
}
