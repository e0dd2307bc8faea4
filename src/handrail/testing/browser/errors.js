// The texts that a page shows as errors: by their role, their class or their red colour.
// `aspectOf` is the function of aspects.js.
(aspectOf) => (root) => {
  const CONTROL = 'a, button, label, option, th, td, [role=button], [role=tab], [role=menuitem], [role=cell], [role=gridcell]'
  const MARKED = /(^|[\s_-])(errors?|errorlist|errornote|invalid-feedback)($|[\s_-])|alert-danger/i
  const hue = (element) => {
    const [red, green, blue] = aspectOf(element, 'tint').match(/\w\w/g).map((part) => parseInt(part, 16))
    if (Math.max(red, green, blue) - Math.min(red, green, blue) < 12) return 'none'
    return red > Math.max(green, blue) && Math.abs(green - blue) < 0.3 * (red - Math.min(green, blue)) ? 'red' : 'other'
  }
  const isError = (element) => {
    const isMarked = [element, element.parentElement].some((node) => MARKED.test(node?.getAttribute('class') ?? ''))
    if (element.closest('[role=alert]')) return isMarked || hue(element) !== 'other'
    return !element.closest(CONTROL) && (isMarked || hue(element) === 'red')
  }
  const writers = (scope) =>
    [...scope.querySelectorAll('*')].flatMap((element) => [element, ...(element.shadowRoot ? writers(element.shadowRoot) : [])])
  const writes = (element) => [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && /\p{L}{2}/u.test(node.data))
  return [root, ...writers(root)]
    .filter((element) => writes(element) && element.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
    .filter((element) => element.getBoundingClientRect().width > 1 && isError(element))
    .map((element) => (element.innerText ?? element.textContent).trim())
}
