// The small parts that every view is made of.

const LONGEST_SHOWN = 50_000;

// Each tone has a shape too, so that colour is never the only signal.
const SHAPES = {
  good: "M4 8.5l2.7 2.7L12 5.5",
  bad: "M5 5l6 6M11 5l-6 6",
  broken: "M8 4v5M8 12v.01",
  unsure: "M6 6a2 2 0 1 1 3 1.7c-.7.4-1 .7-1 1.5M8 12v.01",
  held: "M6 5v6M10 5v6",
  stopped: "M12.5 8a4.5 4.5 0 1 1-9 0a4.5 4.5 0 0 1 9 0M5 11l6-6",
  idle: "M5 8h6",
  done: "M4 8.5l2.7 2.7L12 5.5",
};
// An action that succeeded says nothing about the business result, so it is not green.
const TONES = {
  PASS: "good",
  FAIL: "bad",
  ERROR: "broken",
  INCONCLUSIVE: "unsure",
  FLAKY: "unsure",
  UNKNOWN: "unsure",
  WARNING: "unsure",
  RUNNING: "unsure",
  BLOCKED: "held",
  CANCELLED: "stopped",
  SUCCEEDED: "done",
  OBSERVED: "done",
  FAILED: "broken",
  REFUSED: "broken",
};

function toneOf(status) {
  return TONES[status.toUpperCase()] ?? "idle";
}

function statusName(status) {
  return named("status", status.toUpperCase());
}

function mark(status) {
  const label = statusName(status);
  return h(`span.mark.${toneOf(status)}`, { role: "img", "aria-label": label, title: label }, shapeOf(status));
}

function badge(status, label = statusName(status)) {
  return h(`span.badge.${toneOf(status)}`, shapeOf(status), label);
}

function shapeOf(status) {
  return icon(SHAPES[toneOf(status)]);
}

function tag(text) {
  return text && h("span.tag", text);
}

function notice(tone, ...content) {
  return h(`div.notice.${tone}`, content);
}

function nothing(key) {
  return h("p.nothing", t(key));
}

function card(title, ...content) {
  return h("section.card", h("h2", title), content);
}

/** Labelled values. One with nothing to say is left out. */
function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h("dl.facts", given.map(([label, value]) => h("div", h("dt", label), h("dd", value))));
}

function literal(text) {
  const shown = h("pre", text.slice(0, LONGEST_SHOWN));
  return text.length > LONGEST_SHOWN ? [shown, h("p.muted", t("cut", { count: amount(LONGEST_SHOWN) }))] : shown;
}

/** As JSON, so that "200" and 200 look different. */
function jsonValue(value) {
  const line = JSON.stringify(value);
  return literal(line.length <= 72 ? line : JSON.stringify(value, null, 2));
}

function relativeAddress(path) {
  return "./" + path.split("/").map(encodeURIComponent).join("/");
}

function fileLink(selector, path, label = path) {
  return h(selector, { href: relativeAddress(path), target: "_blank", download: "" }, label);
}

/** Tabs as WAI-ARIA describes them. `choices` are `{key, label, count}`, and `draw(key)` gives a panel's content. */
function tabs(name, choices, draw) {
  const panel = h("div", { role: "tabpanel", id: `${name}-panel` });
  const buttons = choices.map(({ key, label, count }) =>
    h(
      "button",
      { role: "tab", id: `${name}-${key}`, "aria-controls": panel.id, onclick: () => show(key) },
      label,
      count !== undefined && h("span.count", amount(count)),
    ),
  );
  const list = h("div.tabs", { role: "tablist", "aria-label": t(name), onkeydown: move }, buttons);

  function show(key) {
    buttons.forEach((button, index) => {
      const chosen = choices[index].key === key;
      button.setAttribute("aria-selected", chosen);
      button.tabIndex = chosen ? 0 : -1;
    });
    panel.setAttribute("aria-labelledby", `${name}-${key}`);
    fill(panel, draw(key));
  }

  function move(event) {
    const at = buttons.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % buttons.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    buttons.at(to).focus();
    buttons.at(to).click();
  }

  return { list, panel, show };
}

/** A list of which only one page is in the document. `show(items, index)` turns to the page that holds that index. */
function pagedList(classes, size, draw) {
  const list = h(`ul.${classes}`);
  const range = h("span", { role: "status" });
  const previous = turner("previous", "M10 3.5L5.5 8l4.5 4.5", -size);
  const next = turner("next", "M6 3.5L10.5 8L6 12.5", size);
  const pager = h("div.pager", range, previous, next);
  let all = [];
  let first = 0;

  function turner(key, shape, by) {
    const turn = () => all[first + by] && show(all, first + by);
    return h("button.button.square", { "aria-label": t(key), title: t(key), onclick: turn }, icon(shape));
  }

  function show(items, index = 0) {
    all = items;
    first = index - (index % size);
    const page = all.slice(first, first + size);
    fill(list, page.map((item) => h("li", draw(item))));
    list.scrollTop = 0;
    const [from, to, of] = [first + 1, first + page.length, all.length].map(amount);
    range.textContent = t("range", { from, to, of });
    // Not `disabled`, which would drop the keyboard's focus at the last page.
    previous.setAttribute("aria-disabled", first === 0);
    next.setAttribute("aria-disabled", first + size >= all.length);
    pager.hidden = all.length <= size;
  }

  return { list, pager, show };
}
