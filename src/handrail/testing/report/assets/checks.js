// The Checks tab: both operands of each check, how they were compared, and the way to the evidence.

function checksTab(view) {
  const checks = view.detail.steps.flatMap((step) => step.checks);
  if (!checks.length) return nothing("noChecks");
  return checks.map((check) =>
    h(
      `article.check.${toneOf(check.result)}`,
      h(
        "header",
        h("span.number", `${check.step}.${check.id}`),
        h("h3", check.description, checkTags(check), check.audit && tag(t(`audit.${check.audit}`)), assertionOf(check)),
        badge(check.result),
      ),
      comparison(check, view),
    ),
  );
}

function checkTags(check) {
  return [!check.required && tag(t("optional")), check.inferred && tag(t("inferred"))];
}

/** What is computed for the person's words. */
function assertionOf(check) {
  return check.assertion && h("code.under.assertion", reasonText(check.assertion));
}

function comparison(check, view) {
  const links = attachmentsFor(check, view.attachments).map((attachment) =>
    h("button.link", { onclick: () => view.jumpTo(attachment) }, t("evidenceFor", { name: attachment.name }), " →"),
  );
  const reason = reasonText(check.reason);
  return [check.input && operands(check), (reason || links.length > 0) && h("footer", h("p", reason), links)];
}

function operands(check) {
  const binding = check.input;
  const compared = check.result === "PASS" || check.result === "FAIL";
  // Where no comparison was made, null stands for "nothing", and not for a null that was read.
  const shown = (value) => (compared || value !== null ? jsonValue(value) : h("pre.muted", t("noValue")));
  const side = (label, value, source) => h("div", h("span.label", label), shown(value), h("span.source", source));
  const terms = [
    binding.every && t("everyItem"),
    numberOf(binding.plus) !== 0 && t("plus", { value: JSON.stringify(binding.plus) }),
    binding.tolerance !== null && `± ${JSON.stringify(binding.tolerance)}`,
    binding.unit,
  ];
  return h(
    "div.operands",
    side(t("actual"), check.actual, binding.actual),
    h(
      "div.comparator",
      h("span.label", t("comparator")),
      h("strong", named("comparator", binding.comparator)),
      h("span.source", [binding.comparator, ...terms].filter(Boolean).join(" · ")),
    ),
    side(
      t("expected"),
      compared ? check.expected : (check.expected ?? binding.expected),
      binding.expectedFrom ?? named("source", check.inferred ? "inferred" : binding.source),
    ),
  );
}
