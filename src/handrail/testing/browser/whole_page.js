// Whether an element is the page itself, or a mere wrapper around all of it.
(element) =>
  element.matches('html, body') ||
  (element.matches('div:not([role]), main') && element.childElementCount > 0 && element.innerText.trim() === document.body.innerText.trim())
