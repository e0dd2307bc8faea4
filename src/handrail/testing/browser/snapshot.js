// A document's elements with the state and the styles that a capture can read, and nothing that runs or loads.
() => {
  const STYLES = ['display', 'visibility', 'opacity', 'pointer-events', 'white-space', 'text-transform', 'color', 'background-color', 'text-decoration-line', 'font-weight', 'font-style', 'border-bottom']
  const LEFT_OUT = /^(script|style|link|meta|base|noscript|template|iframe|frame|object|embed)$/
  const copy = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data
    if (node.nodeType !== Node.ELEMENT_NODE || LEFT_OUT.test(node.localName)) return ''
    const style = getComputedStyle(node)
    const { width, height } = node.getBoundingClientRect()
    // With no style sheet, an icon would have no size.
    const size = width && height ? (node.textContent.trim() ? '' : 'min-width:1px;min-height:1px;padding:1px') : 'visibility:hidden'
    return {
      name: node.localName,
      space: node.namespaceURI,
      attributes: [...node.attributes].filter(({ name }) => !/^(on|src|style$)/.test(name)).map(({ name, value }) => [name, value]),
      style: [...STYLES.map((name) => `${name}:${style.getPropertyValue(name)}`), size].join(';'),
      state: node.matches('input:not([type=file]), textarea, select') ? { value: node.value, checked: node.checked } : {},
      children: [...node.childNodes].map(copy),
      shadow: node.shadowRoot && [...node.shadowRoot.childNodes].map(copy),
    }
  }
  return JSON.stringify(document.body ? copy(document.body) : '')
}
