// For each element: the header of its table column, or '' if that has none of its own; the column's place from 1; and
// all the table's headers.
(elements) => {
  const TABLE = 'table, [role=table], [role=grid], [role=treegrid]'
  const ROW = 'tr, [role=row]'
  // Without the arrow of a sorted column.
  const words = (cell) => cell.textContent.replace(/[^\p{L}\p{N}]+/gu, ' ').trim()
  const isHeader = (row) => row.closest('thead') || [...row.children].every((cell) => cell.matches('th, [role=columnheader]'))
  const headerRows = (table) =>
    [...table.querySelectorAll(ROW)].filter((row) => row.closest(TABLE) === table && isHeader(row) && words(row))
  const headersOf = (table) => {
    let rows = headerRows(table)
    // Component libraries draw the header as a table of its own.
    for (let whole = table.parentElement, up = 0; !rows.length && whole && up < 4; whole = whole.parentElement, up++) {
      const [header, body] = whole.querySelectorAll(TABLE)
      if (body === table && !table.querySelector('th') && !header.querySelector('td, [role=cell], [role=gridcell]')) rows = headerRows(header)
    }
    return rows.length === 1 ? [...rows[0].children].flatMap((cell) => Array(cell.colSpan ?? 1).fill(words(cell))) : []
  }
  const known = new Map()
  return elements.map((element) => {
    const cell = element.closest(`:is(${ROW}) > *`)
    const table = cell?.closest(TABLE)
    if (!table) return ['', 0, []]
    if (!known.has(table)) known.set(table, headersOf(table))
    const [headers, cells] = [known.get(table), [...cell.parentElement.children]]
    const at = cells.indexOf(cell)
    const isPlain = cells.slice(0, at + 1).every((other) => (other.colSpan ?? 1) === 1)
    return [isPlain && headers.filter((header) => header === headers[at]).length === 1 ? headers[at] : '', at + 1, headers]
  })
}
