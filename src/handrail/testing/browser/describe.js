// What the recorder and the rules need to know about an element.
(element) => {
  const field = element.control ?? element
  const label = element.getAttribute('aria-label') || element.labels?.[0]?.innerText || element.placeholder
  const said = (node) => (node?.innerText ?? '').replace(/\s+/g, ' ').trim()
  const name = (label || (element.localName !== 'select' && element.innerText) || element.title || '').trim()
  let around = element.closest('tr, li, [role=row], [role=listitem]')
  if (!around && !name) for (around = element; around?.parentElement && said(around) === said(element); ) around = around.parentElement
  return {
    tag: field.localName,
    type: field.localName === 'input' ? field.type : '',
    accept: field.accept ?? '',
    name,
    context: said(around) === name ? '' : said(around),
  }
}
