// Runs in the page, for accessibility.py.
window.probe = {
  async violations(hosts) {
    const { violations } = await axe.run(hosts, { resultTypes: ['violations'] })
    const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact))
    return serious.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`))
  },

  // Focuses the first of all that a mouse could use, and returns how many presses of Tab should reach the rest.
  begin(host) {
    const root = host.shadowRoot ?? host
    const usable = 'a, button, input, select, textarea, summary, [tabindex="0"], [data-show], [data-open], [data-close]'
    const controls = [...root.querySelectorAll(usable)].filter((control) => control.checkVisibility() && !control.disabled)
    const unreached = (this.unreached = new Set(controls))
    const reach = ({ target }) => getComputedStyle(target).outlineStyle !== 'none' && unreached.delete(target)
    root.addEventListener('focusin', reach)
    controls[0]?.blur()
    controls[0]?.focus()
    return controls.length - 1
  },

  missed() {
    return [...this.unreached].filter((control) => control.isConnected).map((control) => control.outerHTML)
  },
}
