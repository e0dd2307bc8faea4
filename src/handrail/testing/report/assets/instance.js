// One instance: its verdict, its findings, where it came from, and its tabs.

const INSTANCE_TABS = {
  actual: actualTab,
  planned: plannedTab,
  checks: checksTab,
  attachments: attachmentsTab,
  recording: recordingTab,
};

function instanceView(entry, detail) {
  const { record, steps } = detail;
  const attachments = attachmentsOf(detail);
  const view = { detail, attachments, jumpTo };
  const counts = {
    actual: record.setup.length + record.steps.length + record.cleanup.length,
    planned: steps.length,
    checks: steps.flatMap((step) => step.checks).length,
    attachments: attachments.length,
    ...(detail.recording && { recording: undefined }),
  };
  const choices = Object.keys(counts).map((key) => ({ key, label: t(`tab.${key}`), count: counts[key] }));
  const sections = tabs("sections", choices, (key) => INSTANCE_TABS[(state.tab = key)](view));

  function jumpTo(attachment) {
    sections.show("attachments");
    jumpToAttachment(attachments.indexOf(attachment));
  }

  sections.show(state.tab in counts ? state.tab : "actual");
  const meta = [
    entry.place ?? `${entry.id} · ${origin(entry)}`,
    detail.started ? duration(entry.seconds) : t("neverStarted"),
    detail.browser,
  ];
  return [
    h(
      "header.verdict",
      h("div", h("h2", record.name, (entry.tags ?? []).map((name) => tag(`@${name}`))), h("p.muted", meta.filter(Boolean).join(" · "))),
      badge(entry.status),
    ),
    detail.issues.map(finding),
    detail.attempts.map((attempt, index) => earlierAttempt(attempt, index + 1, detail)),
    detail.unrecorded && notice("unsure", h("strong", t("unrecorded")), h("span", reasonText(detail.unrecorded))),
    task(record),
    sections.list,
    sections.panel,
    h(
      "footer.exports",
      h("button.link", { onclick: () => saveInstanceSteps(record) }, t("exportSteps")),
      fileLink("a.link", `instances/${entry.id}/manual-cases${run.suffix}.md`, t("manualCase")),
      detail.traces.map((path) => fileLink("a.link", path, t("trace"))),
    ),
  ];
}

function earlierAttempt({ issues, diagnoses }, number, detail) {
  const body = () => [issues.map(finding), diagnoses.map((one) => diagnosis(one, t("attempt", { number }), detail))];
  return disclosure("more", t("attempt", { number }), body);
}

function origin(entry) {
  return [t("caseNumber", entry), entry.row && t("rowNumber", entry)].filter(Boolean).join(" · ");
}

function finding({ status, step, reason }) {
  const label = [statusName(status), step].filter(Boolean).join(" · ");
  return notice(toneOf(status), h("strong", label), h("span", reasonText(reason)));
}

function task(record) {
  const source = run.cases[record.case - 1];
  const sourceText = [
    source.text !== record.text && `${source.text} `,
    run.sources.length > 0 && h("span.time", t("line", source)),
  ].filter(Boolean);
  const params = Object.entries(record.params).map(([name, value]) =>
    h("span.param", h("span", name), h("code", value || '""')),
  );
  return h(
    "section.task",
    facts([
      [t("task"), record.text],
      [t("background"), record.background],
      [t("parameters"), params.length > 0 && h("span.params", params)],
      [t("sourceText"), sourceText.length > 0 && sourceText],
    ]),
  );
}
