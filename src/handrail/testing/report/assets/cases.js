// The Cases view: the filtered list of instances, beside the one that is chosen.

const CASES_PER_PAGE = 50;
const LONGEST_MENU = 200;
const NO_FILTERS = { name: "", case: "", row: "", status: "" };

function matching({ name, case: source, row, status }) {
  const sought = name.trim().toLowerCase();
  return run.instances.filter(
    (entry) =>
      (!status || entry.status === status) &&
      (!source || entry.case === Number(source)) &&
      (!row || entry.row === Number(row)) &&
      (entry.id === sought || searchable(entry).toLowerCase().includes(sought)),
  );
}

function searchable(entry) {
  return [entry.name, entry.place, rowText(entry), ...(entry.tags ?? []).map((name) => `@${name}`)].join("\n");
}

function rowText(entry) {
  return entry.row ? run.rows[entry.row - 1] : "";
}

function casesView() {
  const pane = h("section.card.instance", { tabindex: -1, "aria-label": t("chosenCase") });
  const page = pagedList("entries", CASES_PER_PAGE, entryButton);
  const tally = h("span", { role: "status" });
  const clear = h("button.link", { onclick: clearFilters }, t("clearFilters"));
  const form = h("div.filters", { role: "search", oninput: filter }, filterFields());
  let entries = [];

  function entryButton(entry) {
    const note = [entry.place ?? entry.id, rowText(entry)].filter(Boolean).join(" · ");
    return h(
      "button.entry",
      { "data-id": entry.id, "aria-current": entry === state.chosen, onclick: () => pick(entry) },
      mark(entry.status),
      h("span.what", h("span.name", entry.name), h("span.under", note)),
      h("span.time", duration(entry.seconds)),
    );
  }

  function filter(event) {
    state.filters[event.target.name] = event.target.value;
    list();
  }

  function clearFilters() {
    state.filters = { ...NO_FILTERS };
    fill(form, filterFields()).querySelector("input").focus();
    list();
  }

  function list() {
    entries = matching(state.filters);
    tally.textContent = t("tally", { count: amount(entries.length), of: amount(run.instances.length) });
    clear.hidden = !Object.values(state.filters).some(Boolean);
    const position = Math.max(0, entries.indexOf(state.chosen));
    page.show(entries, position);
    if (entries[position] !== state.chosen || !pane.hasChildNodes()) choose(entries[position]);
    requestAnimationFrame(scrollToChosen);
  }

  function scrollToChosen() {
    const button = page.list.querySelector("[aria-current=true]");
    if (button) page.list.scrollTop = button.offsetTop + button.offsetHeight - page.list.clientHeight;
  }

  async function choose(entry) {
    state.chosen = entry;
    for (const button of page.list.querySelectorAll("button")) {
      button.setAttribute("aria-current", button.dataset.id === entry?.id);
    }
    if (!entry) return fill(pane, nothing("noMatch"));
    const detail = await detailOf(entry);
    if (state.chosen === entry) fill(pane, instanceView(entry, detail));
  }

  async function pick(entry) {
    history.replaceState(null, "", `#${entry.id}`);
    await choose(entry);
    const { top } = pane.getBoundingClientRect();
    if (top < 0 || pane.offsetLeft === page.list.closest("aside").offsetLeft) pane.scrollIntoView();
  }

  function move(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const position = entries.findIndex((entry) => entry.id === event.target.dataset.id) + by;
    if (!entries[position]) return;
    event.preventDefault();
    const button = () => page.list.querySelector(`[data-id="${entries[position].id}"]`);
    if (!button()) page.show(entries, position);
    button().focus();
    choose(entries[position]);
  }

  page.list.addEventListener("keydown", move);
  list();
  const skip = h("button.button.skip", { onclick: () => pane.focus() }, t("skipList"));
  return h("div.cases", h("aside.card", form, h("p.tally", tally, clear), skip, page.list, page.pager), pane);
}

function filterFields() {
  const statuses = STATUSES.filter((status) => run.totals[status]);
  const numbered = (texts) => texts.map((text, index) => [index + 1, `${index + 1} · ${text.slice(0, 60)}`]);
  return [
    h("input.search", {
      type: "search",
      name: "name",
      value: state.filters.name,
      placeholder: t("filter.name"),
      "aria-label": t("filter.name"),
    }),
    menu("status", statuses.map((status) => [status, `${statusName(status)} (${amount(run.totals[status])})`])),
    menu("case", numbered(run.cases.map(({ text }) => text))),
    run.rows.length > 0 && menu("row", numbered(run.rows)),
  ];
}

/** Thousands of options would be slow to build and to read, so then the number is typed. */
function menu(name, options) {
  const field =
    options.length > LONGEST_MENU
      ? h("input", { type: "number", min: 1, max: options.length, placeholder: t("all") })
      : h("select", [["", t("all")], ...options].map(([value, label]) => h("option", { value }, label)));
  Object.assign(field, { name, id: `filter-${name}`, value: state.filters[name] });
  return h("div", h("label.label", { for: field.id }, t(`filter.${name}`)), field);
}
