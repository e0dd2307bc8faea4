// The Overview: the totals, what needs attention, and how each source case fared.

const LINES_PER_PAGE = 10;

function overviewView() {
  const { totals } = run;
  const unpassed = run.instances.filter((entry) => entry.status !== "PASS");
  return h(
    "div.stack",
    h(
      "section.card.totals",
      h("h2", h("b", amount(totals.PASS)), t("ofPassed", { of: amount(totals.instances) })),
      statusBar(totals),
      h("div.statuses", STATUSES.map(statusTotal)),
    ),
    h(
      "div.figures",
      figure(t("checksPassed"), amount(totals.checksPassed), t("ofExecuted", { of: amount(totals.checksExecuted) })),
      figure(t("checksExecuted"), amount(totals.checksExecuted), t("ofPlanned", { of: amount(totals.checks) })),
      figure(t("totalTime"), duration(run.seconds) || "–", t("totalTimeIs")),
      figure(t("stepTime"), duration(run.stepSeconds), t("stepTimeIs")),
    ),
    h(
      "div.columns",
      unpassed.length > 0 && listCard(t("attention"), unpassed, attentionLine),
      listCard(t("bySourceCase"), totalsByCase(), caseLine),
    ),
  );
}

function statusBar(totals) {
  const present = STATUSES.filter((status) => totals[status]);
  const label = present.map((status) => `${statusName(status)} ${amount(totals[status])}`).join(", ");
  const parts = present.map((status) => {
    const part = h(`span.${toneOf(status)}`);
    part.style.flexGrow = totals[status];
    return part;
  });
  return h("span.bar", { role: "img", "aria-label": label, title: label }, parts);
}

function statusTotal(status) {
  const count = run.totals[status];
  return h(
    "button",
    { disabled: count ? null : "", onclick: () => openCases({ status }) },
    h("span", h(`span.mark.${toneOf(status)}`, shapeOf(status)), statusName(status)),
    h("b", amount(count)),
  );
}

function figure(label, value, note) {
  return h("div.card", h("span.label", label), h("b", value), h("span.muted", note));
}

function listCard(title, items, draw) {
  const page = pagedList("lines", LINES_PER_PAGE, draw);
  page.show(items);
  return card(title, page.list, page.pager);
}

function attentionLine(entry) {
  const reason = reasonText(entry.reason);
  return h(
    "button.entry",
    { onclick: () => openCases({}, entry) },
    h("span.what", h("span.name", entry.name), h("span.under", [entry.place ?? entry.id, reason].filter(Boolean).join(" · "))),
    badge(entry.status),
  );
}

function totalsByCase() {
  const cases = run.cases.map(({ text }, index) => ({ case: index + 1, text, instances: 0 }));
  for (const entry of run.instances) {
    const totals = cases[entry.case - 1];
    totals.instances += 1;
    totals[entry.status] = (totals[entry.status] ?? 0) + 1;
  }
  return cases;
}

function caseLine(totals) {
  return h(
    "button.entry",
    { onclick: () => openCases({ case: String(totals.case) }) },
    h("span.number", totals.case),
    h("span.what", h("span.name", totals.text), statusBar(totals)),
    h("span.time", `${amount(totals.PASS ?? 0)} / ${amount(totals.instances)}`),
  );
}
