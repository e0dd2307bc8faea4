// Reports the text of toasts, alerts and dialogs as it appears, since it may be gone before anything reads it.
// `aspectOf` is the function of aspects.js.
(aspectOf) => {
  const LIVE = 'dialog, [role=alert], [role=status], [role=dialog], [role=alertdialog], [role=tooltip], [aria-live]:not([aria-live=off])'
  // A flash message often has no role and stands in the page's flow, so that only its class says what it is.
  const FLASH = /(^|[\s_-])(flash|toast|snackbar|alert|notification)($|[\s_-])/i
  const LAYOUT = 'nav, header, footer, aside, main, [role=navigation], [role=banner], [role=menu], [role=menubar]'
  const PICKER = 'table, [role=grid], [role=listbox], [role=option], [role=menu], [role=tree]'
  const LONGEST = 300
  const MOST_ELEMENTS = 200
  const changed = new Set()
  const holders = new Set()
  let shown = new Map()

  const isHolder = (element) =>
    element.matches(LIVE) || FLASH.test(element.getAttribute('class') ?? '') || getComputedStyle(element).position === 'fixed'
  // Bars and side panels are fixed too. They hold ways to go on, where a toast has a button or two.
  const isLayout = (holder) => {
    // A calendar or a drop-down offers choices, and says nothing.
    if (holder.matches(PICKER) || holder.querySelector(PICKER)) return true
    if (holder.matches(LIVE)) return false
    if (holder.matches(LAYOUT) || holder.querySelector('nav, main, input, [role=navigation], [role=menuitem], [role=tab], [aria-haspopup]')) return true
    const controls = [...holder.querySelectorAll('a[href], button, [role=button]')]
    const named = controls.filter((control) => /\p{L}{2}/u.test(control.textContent) || control.querySelector('img'))
    const spans = holder.offsetWidth > 0.9 * innerWidth || holder.offsetHeight > 0.7 * innerHeight
    return named.length > (spans ? 1 : 2)
  }
  const roleOf = (element) =>
    element.closest('[role=alert], [role=status]')?.role ?? (element.closest('dialog, [role$=dialog]') ? 'dialog' : '')
  const report = (text, element) => {
    const colors = element ? ['color', 'background', 'border', 'tint'].map((name) => [name, aspectOf(element, name)]) : []
    window.__handrailNotice({ text, role: element ? roleOf(element) : 'invalid', colors: Object.fromEntries(colors) })
  }
  const blockOf = (element, holder) =>
    element !== holder && getComputedStyle(element).display === 'inline' ? blockOf(element.parentElement, holder) : element

  const findHolders = () => {
    for (const element of changed) {
      if (!element.isConnected) continue
      for (let node = element; node; node = node.parentElement) if (isHolder(node)) holders.add(node)
      const inside = element.querySelectorAll('*')
      for (const node of inside.length > MOST_ELEMENTS ? element.querySelectorAll(LIVE) : inside) if (isHolder(node)) holders.add(node)
    }
    changed.clear()
  }

  const look = () => {
    findHolders()
    const now = new Map()
    for (const holder of holders) {
      if (!holder.isConnected) holders.delete(holder)
      // A whole application may be laid out in one fixed element.
      if (!holder.isConnected || holder.textContent.length > 20 * LONGEST || (holder.innerText ?? '').length > LONGEST) continue
      if (isLayout(holder)) continue
      const blocks = new Set()
      const walker = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT)
      while (walker.nextNode()) {
        const text = walker.currentNode
        if (now.has(text) || !text.data.trim()) continue
        if (!text.parentElement.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue
        now.set(text, text.data)
        if (shown.get(text) !== text.data) blocks.add(blockOf(text.parentElement, holder))
      }
      const texts = [...blocks].map((block) => (block.innerText ?? '').trim())
      const longest = Math.max(...texts.map((text) => text.length))
      if (blocks.size) report(texts.join('\n'), [...blocks][texts.findIndex((text) => text.length === longest)])
    }
    shown = now
  }

  const observer = new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) {
      for (const node of type === 'childList' ? addedNodes : [target]) {
        const element = node instanceof Element ? node : node.parentElement
        if (element) changed.add(element)
      }
    }
  })
  const observe = (root) => {
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter: ['class', 'style', 'hidden', 'open'] })
    return root
  }
  const attach = Element.prototype.attachShadow
  Element.prototype.attachShadow = function (options) {
    return observe(attach.call(this, options))
  }
  observe(document)
  setInterval(look, 40)
  // The browser's own bubble over a field that it will not submit.
  addEventListener('invalid', (event) => report(event.target.validationMessage), true)
}
