// The first of these elements that has not been faded out, which Playwright would take for visible, or -1.
(elements) => elements.findIndex((element) => element.checkVisibility({ opacityProperty: true }))
