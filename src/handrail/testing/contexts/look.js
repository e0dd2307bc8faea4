// What the page says, line by line, and what its controls are called.
() => {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility())
  const nameOf = (control) => control.ariaLabel || control.placeholder || control.innerText || control.name || ''
  return {
    lines: [...(document.body?.innerText ?? '').split(/[\n\t]/), ...shown('a, button, input').map(nameOf)],
    asksForAPassword: shown('input[type=password]').length > 0,
  }
}
