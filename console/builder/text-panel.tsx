import { IconAlertTriangleFilled, IconCircleCheckFilled, IconCircleDashed } from "@tabler/icons-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { counted } from "../components/format.ts";
import { Panel } from "../components/panel.tsx";
import { Tabs } from "../components/tabs.tsx";
import { useBench } from "./bench.ts";
import classes from "./builder.module.css";
import { FileEditor } from "./editor/file-editor.tsx";
import { isChanged } from "./files/desk.ts";
import { partAt } from "./outline/outline.ts";
import { type Finding, offsetOf } from "./outline/problems.ts";
import type { Checked } from "./use-findings.ts";

/** The definition and the files that it names, with their problems below. */
export function TextPanel({ paths, checked }: { paths: string[]; checked: Checked }): ReactNode {
  const { desk, path: main, outline, selected, select, locked, readOnly } = useBench();
  const [shown, setShown] = useState<{ path: string; jump?: { at: number } }>({ path: main });
  const [cursor, setCursor] = useState<{ at: number }>();
  const path = paths.includes(shown.path) ? shown.path : main;
  const isReadable = readOnly !== undefined || !locked;
  const tabs = paths.map((each) => {
    const file = desk.state.files.get(each);
    return { value: each, label: `${each}${file && isChanged(file) ? " •" : ""}` };
  });

  // The selection follows the cursor, once the outline has followed the text.
  const followCursor = useEffectEvent(() => {
    const id = cursor && partAt(outline, cursor.at)?.id;
    if (cursor && isReadable && id !== selected?.id) select(id);
  });
  useEffect(() => followCursor(), [cursor]);

  function show(finding: Finding): void {
    const file = desk.state.files.get(finding.path ?? "");
    if (file) setShown({ path: file.path, jump: { at: offsetOf(file.text, finding) } });
  }

  const chosen =
    selected && isReadable ? { name: selected.id, from: selected.from, to: selected.to } : undefined;
  return (
    <Panel
      label="Text"
      header={<Tabs label="Files" tabs={tabs} value={path} onChange={(next) => setShown({ path: next })} />}
    >
      <FileEditor
        key={path}
        path={path}
        jump={shown.jump}
        {...(path === main && { chosen, onCursor: (at) => setCursor({ at }) })}
      />
      {!readOnly && <Problems checked={checked} onShow={show} />}
    </Panel>
  );
}

function Problems({
  checked: { findings, isCurrent, error },
  onShow,
}: {
  checked: Checked;
  onShow(finding: Finding): void;
}): ReactNode {
  const { path } = useBench();
  const isClean = findings.length === 0 && !error;
  const Icon = isClean ? (isCurrent ? IconCircleCheckFilled : IconCircleDashed) : IconAlertTriangleFilled;
  const verdict = isClean ? (isCurrent ? "No problems" : "Checking…") : counted(findings.length, "problem");
  return (
    <section className={classes.problems} aria-label="Problems" aria-busy={!isCurrent && !error}>
      <p role="status" data-tone={isClean ? (isCurrent ? "good" : "quiet") : "warn"}>
        <Icon size={14} aria-hidden /> {error ? `Could not check: ${error.message}` : verdict}
      </p>
      {findings.map((finding, index) => (
        <button key={index} type="button" onClick={() => onShow(finding)}>
          <code className="muted">
            {finding.path !== path && `${finding.path ?? finding.file}:`}
            {finding.line}:{finding.column}
          </code>{" "}
          <span>{finding.message}</span>
        </button>
      ))}
    </section>
  );
}
