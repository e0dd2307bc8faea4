// The list that an element is, or is an item of: how many levels up it is, and CSS for the element's like in every item.
(element, rows) => {
  const TABLE = 'table, [role=table], [role=grid], [role=treegrid]'
  const LIST = 'ul, ol, [role=list], [role=listbox], [role=menu], [role=tablist], [role=tree]'
  const ITEM = '[role=listitem], [role=option], [role=menuitem], [role=tab], [role=treeitem]'
  if (element.matches(LIST)) return { up: 0, css: element.querySelector(ITEM) ? ITEM : ':scope > li' }

  const line = []
  for (let node = element; node && node !== document.body; node = node.parentElement) line.push(node)
  const place = (node) => [...node.parentNode.children].filter((other) => other.localName === node.localName).indexOf(node)
  const step = (node) => ` > ${node.localName}:nth-of-type(${place(node) + 1})`
  // From an item down to the element. A wrapper that holds nothing else says the same, and is less likely to change.
  const descent = (item) =>
    item.innerText?.trim() === element.innerText?.trim() && element.innerText.trim()
      ? ''
      : line.slice(0, line.indexOf(item)).reverse().map(step).join('')

  const kind = (node) => node.localName + (node.classList[0] ? `.${CSS.escape(node.classList[0])}` : '')

  // Component libraries draw the header and the body as a table each, and may copy both for fixed columns.
  const hasHeader = (table) => table.querySelector('thead, th, [role=columnheader]')
  const isHeader = (table) => hasHeader(table) && !table.querySelector('td, [role=cell], [role=gridcell]')
  const rowsOf = (table) => {
    const at = line.indexOf(table)
    for (const whole of line.slice(at + 1, at + 5)) {
      const [header, body] = whole.querySelectorAll(TABLE)
      if (!body) continue
      if (![header, body].includes(table) || !isHeader(header) || hasHeader(body)) break
      let path = ''
      for (let node = body; node !== whole; node = node.parentElement) {
        const isAlone = whole.querySelectorAll(kind(node)).length === 1
        path = (isAlone ? ` > ${kind(node)}` : step(node)) + path
      }
      // In one selector with `:scope`, Playwright would take the `:has(> …)` of the rows to start there too.
      return { up: line.indexOf(whole), css: `:scope${path} >> :is(${rows})` }
    }
    return { up: at, css: `:is(${rows})` }
  }
  if (element.matches(TABLE)) return rowsOf(element)
  const row = line.find((node) => node.matches('tr, [role=row]') && node.closest(TABLE))
  if (row) {
    const cell = line[line.indexOf(row) - 1]
    const { up, css } = rowsOf(row.closest(TABLE))
    const inside = cell && !cell.matches('thead *, [role=columnheader]') ? descent(cell) : ''
    if (!cell) return { up, css }
    return { up, css: `${css} > :nth-child(${[...row.children].indexOf(cell) + 1})${inside}`, inAnyColumn: `${css} > *${inside}` }
  }

  const shape = (node) => node.firstElementChild?.localName
  const repeats = (node) =>
    [...node.parentNode.children].some(
      (other) => other !== node && kind(other) === kind(node) && shape(other) === shape(node) && other.checkVisibility(),
    )
  const marked = line.find((node) => node.matches(`li, ${ITEM}`))
  if (marked?.role && marked.parentElement?.closest(LIST)) {
    return { up: line.indexOf(marked.parentElement.closest(LIST)), css: `[role=${marked.role}]${descent(marked)}` }
  }
  const item = marked ?? line.find((node) => node.classList[0] && repeats(node)) ?? line.find(repeats)
  // A table drawn with no roles has a header row too. It is styled unlike the others, and has no figures where they all do.
  const isBelowAHeader = (row) => {
    const [first, ...rest] = [...row.parentElement.children].filter((other) => kind(other) === kind(row))
    const hasFigures = (node) => /\d/.test(node.innerText)
    const isUnlike = (other) => other.className !== first.className && other.childElementCount === first.childElementCount
    return rest.includes(row) && first.childElementCount > 1 && !hasFigures(first) && rest.every(hasFigures) && rest.every(isUnlike)
  }
  if (item?.parentElement) {
    const own = marked ? item.localName : kind(item)
    return { up: line.indexOf(item) + 1, css: `:scope > ${isBelowAHeader(item) ? `${kind(item)} ~ ` : ''}${own}${descent(item)}` }
  }
  // A list of one, which only its looks can tell.
  return element.classList[0] ? { up: line.length, css: kind(element) } : null
}
