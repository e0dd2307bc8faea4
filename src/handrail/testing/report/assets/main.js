// The frame of the page, and what the reader has chosen.

const VIEWS = { cases: casesView, overview: overviewView, info: runInfoView };
const LANGUAGES = { en: "English", zh: "中文" };

const state = {
  view: "cases",
  tab: "actual",
  filters: { ...NO_FILTERS },
  chosen: addressed() ?? run.instances.find((entry) => entry.status !== "PASS"),
};

function addressed() {
  return run.instances.find((entry) => `#${entry.id}` === location.hash);
}

function openCases(filters, chosen) {
  Object.assign(state, { view: "cases", filters: { ...NO_FILTERS, ...filters }, chosen });
  render();
  document.getElementById("views-cases").focus();
}

function render() {
  document.documentElement.lang = language;
  document.title = `${t("report")} · ${run.id}`;
  const choices = Object.keys(VIEWS).map((key) => ({ key, label: t(`view.${key}`) }));
  const views = tabs("views", choices, (key) => VIEWS[(state.view = key)]());
  views.show(state.view);
  fill(
    document.getElementById("app"),
    h("header.masthead", h("div.page", h("div.top", brand(), languageSwitch()), headline(), views.list)),
    h(
      "main.page",
      !run.complete && notice("broken.incomplete", h("strong", t("incomplete")), h("span", t("incompleteMeans"))),
      views.panel,
    ),
  );
}

function brand() {
  return h("p.brand", icon("M2 8l12-5M4.5 7v6.5M11.5 4v9.5"), h("b", "Handrail"), t("report"));
}

function headline() {
  const { totals } = run;
  const allPassed = totals.instances > 0 && totals.PASS === totals.instances;
  const unpassed = totals.instances - totals.PASS - totals.FLAKY;
  const counts = { count: amount(unpassed || totals.FLAKY), of: amount(totals.instances) };
  const verdict = allPassed ? "allPassed" : unpassed ? "notPassed" : totals.FLAKY ? "flaky" : "noCases";
  const worst = STATUSES.slice(1).find((status) => totals[status]) ?? "INCONCLUSIVE";
  const [status, title] = run.complete ? [allPassed ? "PASS" : worst, t(verdict, counts)] : ["ERROR", t("incomplete")];
  const about = [moment(run.started), duration(run.seconds), run.versions.browser, run.id];
  const present = STATUSES.filter((one) => totals[one]);
  return h(
    "div.headline",
    mark(status),
    h(
      "div",
      h("h1", title),
      h("p.muted", about.filter(Boolean).map((part) => h("span", part))),
    ),
    h("p.badges", present.map((one) => badge(one, `${statusName(one)} ${amount(totals[one])}`))),
  );
}

function languageSwitch() {
  function choose(code) {
    language = code;
    render();
    document.querySelector(`.languages [lang=${code}]`).focus();
  }
  const buttons = Object.entries(LANGUAGES).map(([code, name]) =>
    h("button", { lang: code, "aria-pressed": code === language, onclick: () => choose(code) }, name),
  );
  return h("div.languages", { role: "group", "aria-label": t("language") }, buttons);
}

addEventListener("hashchange", () => addressed() && openCases({}, addressed()));
render();
