// At which ends, 'first' and 'last', a list has items that are drawn only once they are scrolled to.
async (list) => {
  const BLANK = 100
  const above = (node) => node.parentElement ?? node.parentNode?.host
  const scrolls = (node) => node.scrollHeight > node.clientHeight + 20 && (node === document.scrollingElement || getComputedStyle(node).overflowY !== 'visible')
  const paneOf = (node) => node && (scrolls(node) ? node : paneOf(above(node)))
  const blanks = (box) => {
    const start = box.getBoundingClientRect().top - (box === document.scrollingElement ? 0 : box.scrollTop)
    const walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT)
    let [first, last] = [box.scrollHeight, box.scrollHeight]
    while (walker.nextNode()) {
      const { top, bottom, height } = walker.currentNode.parentElement.getBoundingClientRect()
      if (height && walker.currentNode.data.trim()) [first, last] = [Math.min(first, top - start), Math.min(last, start + box.scrollHeight - bottom)]
    }
    return { first, last }
  }
  // The space for the other items is kept by a wrapper, or by a spacer in the part that scrolls.
  let whole = list
  while (above(whole) && !scrolls(whole) && above(whole).textContent.trim() === whole.textContent.trim()) whole = above(whole)
  const ends = new Set()
  for (const box of [whole, ...[...list.querySelectorAll('*')].filter(scrolls)]) {
    const pane = paneOf(box)
    for (const [end, blank] of pane ? Object.entries(blanks(box)) : []) {
      if (blank < BLANK) continue
      // Space that is merely empty stays so.
      const from = pane.scrollTop
      pane.scrollTo({ top: from + (end === 'first' ? -blank : blank), behavior: 'instant' })
      if (pane.scrollTop === from) continue
      await new Promise((resolve) => setTimeout(resolve, 200))
      if (blanks(box)[end] < blank - BLANK / 2) ends.add(end)
      pane.scrollTo({ top: from, behavior: 'instant' })
      await new Promise((resolve) => setTimeout(resolve, 200))
    }
  }
  return [...ends]
}
