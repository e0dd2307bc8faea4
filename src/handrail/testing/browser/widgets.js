// What a gesture needs to know about the widget that an element is part of.
(element, question) => {
  const above = (node) => node.parentElement ?? node.parentNode?.host
  const upwards = (node) => (node ? [node, ...upwards(above(node))] : [])
  const isShown = (node) => node.checkVisibility({ visibilityProperty: true }) && node.getBoundingClientRect().width > 1
  const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds))
  const drawn = () => Promise.race([pause(200), new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))])
  // A virtual list hides its overflow, and scrolls by script.
  const scrolls = (node) => node.scrollHeight > node.clientHeight + 20 && node.clientHeight > 40 && getComputedStyle(node).overflowY !== 'visible'
  const words = (node) => (node.innerText ?? '').replace(/\s+/g, ' ').trim()
  const everything = () => [...element.getRootNode().querySelectorAll('*')]

  return {
    isDrawnOver: () => {
      if (!element.matches('input, [role=combobox], i, svg')) return false
      element.scrollIntoView({ block: 'nearest', behavior: 'instant' })
      const { left, top, width, height } = element.getBoundingClientRect()
      const front = element.getRootNode().elementFromPoint(left + width / 2, top + height / 2)
      if (!front || element.contains(front) || element.disabled) return false
      // The widget is little taller than its control, unlike a form under a veil.
      const widget = upwards(element).slice(1, 4).find((node) => node.contains(front))
      return !!widget && widget.offsetHeight <= 2 * Math.max(height, 24) && widget.querySelectorAll('input, button').length <= 1
    },
    // A drop-down for several choices stays open, over whatever lies below it.
    isUnderAList: () => {
      element.scrollIntoView({ block: 'nearest', behavior: 'instant' })
      const { left, top, width, height } = element.getBoundingClientRect()
      const front = element.getRootNode().elementFromPoint(left + width / 2, top + height / 2)
      const floats = (node) => /absolute|fixed/.test(getComputedStyle(node).position) && !node.contains(element) && !element.contains(node)
      const popup = upwards(front).findLast(floats)
      const has = (selector) => [popup, ...popup.querySelectorAll('*')].some((node) => node.matches(selector) && isShown(node))
      return !!popup && !has('dialog, [role$=dialog]') && (has('[role=listbox], [role=option]') || (has('li') && !has('a, button, input')))
    },
    // The state of a box that has no size of its own and is worked through this element, or null.
    wrappedTick: () => {
      const boxes = element.querySelectorAll('input:is([type=checkbox], [type=radio]), [aria-checked]')
      if (boxes.length !== 1 || element.matches('[aria-checked]')) return null
      return boxes[0].checked ?? boxes[0].ariaChecked === 'true'
    },
    pane: () => {
      const root = document.documentElement
      if (element === root) return root.scrollHeight > innerHeight ? root : (everything().find((node) => isShown(node) && scrolls(node)) ?? root)
      // A table's header stands beside the part that scrolls.
      for (const node of upwards(element)) {
        const pane = node.matches('body, html') ? root : [node, ...node.querySelectorAll('*')].find((part) => isShown(part) && scrolls(part))
        if (pane) return pane
      }
    },
    afterScrolling: async () => {
      await drawn()
      return `${element.scrollTop} ${element.innerText}`
    },
    // The options of a drop-down are whatever its opening brings into view, since their roles cannot be relied on.
    picker: () => {
      const isOpen = !!(element.closest('[aria-expanded=true]') ?? element.querySelector('[aria-expanded=true]'))
      const isAfloat = (node) => upwards(node).some((part) => /absolute|fixed/.test(getComputedStyle(part).position) && !part.contains(element))
      const before = new Set(everything().filter((node) => isShown(node) && !(isOpen && isAfloat(node))))
      const options = () => everything().filter((node) => !before.has(node) && isShown(node) && words(node) && isOption(node))
      // Not the tag that shows in the field what has been chosen.
      const field = element.getBoundingClientRect()
      const isOption = (node) => {
        const { top, bottom, left, right } = node.getBoundingClientRect()
        return isAfloat(node) || top >= field.bottom - 2 || bottom <= field.top + 2 || left > field.right || right < field.left
      }
      const paneOf = () => upwards(options().at(-1)).find((node) => !before.has(node) && scrolls(node))
      let hasScrolled = false
      return {
        isOpen,
        find: async (label, seconds) => {
          for (let waited = 0; ; waited += 50) {
            const found = options().findLast((node) => words(node) === label)
            if (found) hasScrolled = false
            if (found || hasScrolled || waited >= (paneOf() ? 500 : seconds * 1000)) return found
            await pause(50)
          }
        },
        scroll: async () => {
          const pane = paneOf()
          if (!pane) return false
          const from = hasScrolled ? pane.scrollTop : -1
          pane.scrollTop = hasScrolled ? from + pane.clientHeight * 0.8 : 0
          hasScrolled = true
          await drawn()
          await pause(30)
          return pane.scrollTop !== from
        },
        offered: () => [...new Set(options().filter((node) => !node.childElementCount).map(words))].slice(0, 20),
      }
    },
  }[question]()
}
