// Run info: when and how the run was made, and its raw files.

function runInfoView() {
  const code = (value) => h("code", typeof value === "string" ? value : JSON.stringify(value));
  const table = (values) => facts(Object.entries(values).map(([name, value]) => [name, code(value)]));
  return h(
    "div.stack",
    notice("unsure", h("strong", t("beforeSharing")), h("span", t("redaction"), t("picturesWarning"))),
    h(
      "div.columns",
      h(
        "div.stack",
        card(t("run"), runFacts()),
        run.sources.length > 0 && card(t("sources"), h("ul.listing", run.sources.map(sourceLine))),
        card(t("versions"), table(run.versions)),
      ),
      h("div.stack", downloads(), card(t("settings"), table(run.settings))),
    ),
  );
}

function runFacts() {
  const { embedded, folder, lost, budget } = run.evidence;
  return facts([
    [t("runId"), h("code", run.id)],
    [t("command"), h("code", run.command)],
    [t("started"), moment(run.started)],
    [t(run.complete ? "ended" : "lastRecord"), moment(run.ended)],
    [t("totalTime"), duration(run.seconds)],
    [t("stepTime"), duration(run.stepSeconds)],
    [t("modelCalls"), amount(run.modelCalls)],
    [t("tokens"), t("tokensAre", { read: amount(run.inputTokens), written: amount(run.outputTokens) })],
    [t("replay"), [t("replayIs", run.totals), run.replayNote && h("span.under", reasonText(run.replayNote))]],
    [t("tab.actual"), t(`rating.${run.export.rating}`)],
    [
      t("evidence"),
      [
        t("evidenceInside", { count: amount(embedded), budget: fileSize(budget) }),
        folder > 0 && h("span.under", t("evidenceOutside", { count: amount(folder) })),
        lost > 0 && problem(t("evidenceLost", { count: amount(lost) })),
      ],
    ],
  ]);
}

function sourceLine({ path, sha256, encoding, separator, headerLine }) {
  const detected = [
    encoding,
    separator && t("separator", { separator: JSON.stringify(separator) }),
    headerLine && t("headerLine", { line: headerLine }),
  ];
  return h(
    "li",
    h("code", path),
    h("span.under", detected.filter(Boolean).join(" · ")),
    h("span.under", `SHA-256 ${sha256}`),
  );
}

function downloads() {
  const outputs = ["results.json", "manual-cases.md", "junit.xml"];
  const line = (link, name) => h("li", link, h("span.under", t(`file.${name}`)));
  const linked = (name, suffix) => line(fileLink("a.link", name.replace(".", `${suffix}.`)), name);
  return card(
    t("downloads"),
    h(
      "ul.listing",
      line(h("button.link", { onclick: saveRunSteps }, `actual-steps${run.suffix}.json`), "actual-steps.json"),
      outputs.map((name) => linked(name, run.suffix)),
      run.inputs.map((name) => linked(name, "")),
    ),
    h("p.muted", t("needFolder")),
  );
}
