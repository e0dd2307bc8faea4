// The tabs of actual and of planned steps.

const PHASES = ["setup", "business", "cleanup"];

function actualTab(view) {
  const { steps, record } = view.detail;
  if (!steps.length) return nothing("noPlan");
  const unsent = record.unsent.map((row) => operationRow(row, steps.find((step) => step.id === row.step)));
  return [
    h("p.muted.lead", t(`rating.${record.rating}`)),
    byPhase(steps, (step) => actualStep(step, view)),
    unsent.length > 0 && h("section.phase", h("h3", t("unsent")), h("div.step", unsent)),
  ];
}

function plannedTab({ detail }) {
  if (!detail.steps.length) return nothing("noPlan");
  return [
    detail.approach && h("section.phase", h("h3", t("approach")), h("p.wording", detail.approach)),
    byPhase(detail.steps, plannedStep),
  ];
}

function byPhase(steps, draw) {
  return PHASES.map((phase) => {
    const own = steps.filter((step) => step.phase === phase);
    return own.length > 0 && h("section.phase", h("h3", named("phase", phase)), own.map(draw));
  });
}

function actualStep(step, view) {
  const rows = step.rows.map((row) => (row.type === "check" ? checkRow(row, view) : operationRow(row, step)));
  const found = step.diagnosis && diagnosis(step.diagnosis, step.id, view.detail);
  return h("div.step", stepHeading(step), step.repairs.map(repairDiff), rows, found);
}

function diagnosis({ screenshot, console: errors, requests }, name, { places }) {
  const lines = (texts) => texts.length > 0 && h("pre", texts.join("\n"));
  return h(
    "div.diagnosis",
    facts([
      [t("consoleErrors"), lines(errors)],
      [t("failedRequests"), lines(requests)],
      [t("atTheEnd"), screenshot && h("div.files", evidenceFile(screenshot, places[screenshot.path], name))],
    ]),
  );
}

function repairDiff({ problem: cause, diff }) {
  const lines = diff.split("\n").map((line) => h(line.startsWith("+") ? "ins" : "del", line));
  return h("div.repair", h("span.under", cause), h("pre", lines));
}

function plannedStep(step) {
  const checks = step.checks.map((check) =>
    h(
      "div.line",
      h("span.number", `${step.id}.${check.id}`),
      h("span.what", check.description, checkTags(check), assertionOf(check)),
      badge(check.result),
    ),
  );
  return h("div.step", stepHeading(step), checks);
}

function stepHeading(step) {
  const summary = [
    h("span.number", step.id),
    h(
      "span.what",
      h("strong", step.text),
      step.role && tag(step.role),
      step.addition && tag(t("added")),
      step.replayed && tag(t(step.repairs.length > 0 ? "repaired" : "replayed")),
      step.reason && h("span.under", reasonText(step.reason)),
    ),
    h("span.time", duration(step.seconds)),
    step.outcome === "SUCCEEDED" ? mark(step.outcome) : badge(step.outcome),
  ];
  return disclosure("row.heading", summary, () => stepFacts(step));
}

function stepFacts(step) {
  const { addition } = step;
  return facts([
    [t("wording"), step.text],
    [t("state"), statusName(step.status)],
    [t("kind"), step.kind && [named("kind", step.kind), step.why && h("span.under", step.why)]],
    [t("origins"), step.origins.join("\n")],
    [t("added"), addition && [t(addition.postHoc ? "postHoc" : "revision", addition), h("q.under", addition.source)]],
    [t("started"), moment(step.started)],
    [t("calls"), step.calls.length > 0 && h("ul.attempts", step.calls.map(callLine))],
    [t("captures"), step.captures.length > 0 && h("ul.attempts", step.captures.map(captureLine))],
  ]);
}

function callLine(call) {
  return h("li", mark(call.state), h("div", h("code", `#${call.id} ${call.tool}`), problem(call.error)));
}

function captureLine(capture) {
  return h(
    "li",
    mark(capture.state),
    h(
      "div",
      h("code", capture.output),
      tag(capture.kind),
      h("span.under", capture.why),
      h("code.under", capture.element?.locator || JSON.stringify(capture.source)),
      problem(capture.error),
    ),
  );
}

function problem(text) {
  return text && h("span.under.problem", text);
}

function operationRow(row, step) {
  const failed = row.state === "error";
  const call = step.calls.find(({ id }) => id === row.call);
  const summary = [
    h("span.number", row.number ?? "–"),
    h("span.what", row.description, h("span.under.brief", briefInput(row)), failed && problem(row.outcome)),
    row.state === "succeeded" ? mark(row.state) : badge(row.state),
  ];
  return disclosure("row", summary, () =>
    facts([
      [t("input"), jsonValue(row.input)],
      [t("template"), row.template !== null && jsonValue(row.template)],
      [t("locator"), row.element?.locator && h("code", row.element.locator)],
      [t("outcome"), row.outcome],
      [t("expectation"), h("span.muted", t("toBeSupplied"))],
      [t("plannedStep"), `${row.step} · ${row.plannedStep}`],
      [t("call"), h("code", `#${row.call} ${call?.tool ?? ""}`)],
      [t("sent"), moment(row.sent)],
    ]),
  );
}

/** The action, what it acted on and what was entered, in one line. */
function briefInput({ action, input, element, state, outcome }) {
  const { method, url, text, key, options, files, target } = input ?? {};
  const values = [url, text, key, options, files].flat().filter(Boolean);
  const { role, name, text: content, css } = element ?? target ?? {};
  const label = name || content || css;
  return [
    h("b", action === "request" ? String(method ?? "GET") : named("action", action)),
    (role || label) && h("span", [role, label && `“${label}”`].filter(Boolean).join(" ")),
    values.map((value) => h("code", clipped(String(value)))),
    action === "request" && state === "succeeded" && h("span", `→ ${outcome}`),
  ];
}

function clipped(text) {
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
}

function checkRow(check, view) {
  const summary = [
    h("span.number", check.number),
    h(
      "span.what",
      check.description,
      check.inferred && tag(t("inferred")),
      h(
        "span.under.brief",
        h("b", t(check.required ? "check" : "optionalCheck")),
        check.assertion && h("code", reasonText(check.assertion)),
      ),
    ),
    badge(check.result),
  ];
  const body = () => h(`div.comparison.${toneOf(check.result)}`, comparison(check, view));
  return disclosure("row", summary, body, check.result !== "PASS");
}
