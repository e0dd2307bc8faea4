// Runs in the host's web page, and shows the HTML that the sidecar renders. It knows no feature.
// An `apply` that throws, or an injected service that never comes, would turn all of DSH into an error page. So this
// injects nothing, looks for the page's seams once all plugins have started, and says in a banner what it lacks.
//
// In a view's HTML:
//   <form>                 is posted to the view: its fields, and the button that was pressed
//   <output for="name">    in a form, shows the reply; without `for`, any reply that names no field
//   data-live              posts a form as soon as it has been changed
//   data-draft             keeps what is typed in a form with an id until it is saved or reset; so does `data-live`
//   data-focus             gives the focus to its first control when it appears
//   data-show="a=1&b="     draws the view again with these in its query
//   data-then="a=1"        does the same for a form, once it has been accepted
//   data-share="a=1"       does the same for every view of the conversation
//   data-open, data-close  open or close a place
//   data-auto="key"        clicks itself: once for that key in this browser, or always if the key is empty
//   data-follow            is scrolled into view when its value changes, or it moves on while it is in sight
//   id                     keeps an element, with its focus and typing, when others come and go around it
window.__ModuleLoader__.load({
  id: 'dsh-handrail',
  factory: (require) => {
    const SLOTS = {
      dock: 'conversation.input.dock',
      header: 'conversation.session.header.actions',
      sidebar: 'sidebar.right.pane.tab',
      window: 'sidebar.right.pane.tab',
      settings: 'settings.section',
      models: 'settings.models.footer',
      reply: 'conversation.chat.commandview',
    }
    const WORDS = {
      en: {
        broken: "Handrail cannot show its views in this DSH's page. `handrail doctor` says whether tool calls are checked.",
        down: 'Handrail is not answering, so tool calls are denied and what it shows is out of date. Trying again…',
        dismiss: 'Dismiss',
        working: 'Working…',
        unsaved: 'This is not saved yet.',
        done: 'Done.',
        error: 'Error',
        more: (count) => `${count} more lines`,
      },
      zh: {
        broken: 'Handrail 无法在此 DSH 的页面中显示视图。运行 `handrail doctor` 可查看工具调用是否仍受检查。',
        down: 'Handrail 没有响应：工具调用会被拒绝，显示的内容也已过时。正在重试……',
        dismiss: '关闭',
        working: '正在处理……',
        unsaved: '尚未保存。',
        done: '已完成。',
        error: '错误',
        more: (count) => `另有 ${count} 行`,
      },
    }
    const [RETRY_MS, PATIENCE_MS, DOUBLE_CLICK_MS, SLOW_MS] = [1000, 10_000, 600, 1500]
    const [ORDER, REMEMBERED_KEYS] = [500, 200]

    const languageOf = (tag) => (tag.startsWith('zh') ? 'zh' : 'en')
    const element = (tag, properties) => Object.assign(document.createElement(tag), properties)
    const parsed = (query) => Object.fromEntries(new URLSearchParams(query))
    const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS))
    const get = (address, ...signals) =>
      fetch(address, { signal: AbortSignal.any([...signals, AbortSignal.timeout(PATIENCE_MS)]) }).catch(() => {})

    // The banner, which needs nothing of the host. One that is optional stays closed in this browser.

    function announce(notice, language, signal) {
      if (!notice || (notice.isOptional && localStorage.getItem('handrail-notice') === notice.en)) return
      const banner = element('div', {
        id: 'handrail-notice',
        role: 'alert',
        textContent: notice[language],
        style: `position: fixed; z-index: 900; top: 84px; left: 50%; translate: -50%; display: flex; gap: 12px; align-items: start;
          box-sizing: border-box; width: max-content; max-width: min(640px, 92vw); padding: 10px 14px; border-radius: 10px;
          font-size: 13px; line-height: 1.5; color: #4d3800; background: #fff4d6; border: 1px solid #e6c15c`,
      })
      const close = element('button', {
        textContent: '✕',
        ariaLabel: WORDS[language].dismiss,
        style: 'font: inherit; color: inherit; background: none; border: 0; cursor: pointer',
        onclick: () => (banner.remove(), localStorage.setItem('handrail-notice', notice.en)),
      })
      banner.append(close)
      document.getElementById(banner.id)?.remove()
      document.body.append(banner)
      signal.addEventListener('abort', () => banner.remove())
    }

    // A form's controls. Their defaults are what is saved.

    const SAVED_FORMS = '[data-live], [data-draft]'
    const controlsOf = (form) => [...form.elements].filter((field) => field.name && field.type !== 'submit')
    const valueOf = (field) => String(field.type === 'checkbox' ? field.checked : field.value)
    const valuesOf = (fields) => Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]))
    const isUnsaved = (form) => form.matches(SAVED_FORMS) && controlsOf(form).some(hasChanged)

    function hasChanged(field) {
      if (field.type === 'checkbox') return field.checked !== field.defaultChecked
      if (!field.options) return field.value !== field.defaultValue
      return field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0)
    }

    function revert(field) {
      if (field.type === 'checkbox') field.checked = field.defaultChecked
      else field.value = field.options ? [...field.options].find((option) => option.defaultSelected)?.value : field.defaultValue
    }

    function settle(field) {
      if (field.type === 'checkbox') field.defaultChecked = field.checked
      else if (field.options) for (const option of field.options) option.defaultSelected = option.selected
      else field.defaultValue = field.type === 'password' ? (field.value = '') : field.value
    }

    // Patching. Replacing the HTML would take the focus, the scroll position and half-typed text with it.

    // A form's `id` property is its control of that name, if it has one.
    const idOf = (node) => node?.getAttribute?.('id')

    function patch(live, fresh) {
      const named = new Map([...live.children].filter(idOf).map((child) => [idOf(child), child]))
      let next = live.firstChild
      const dropUntil = (kept) => {
        for (let old; next !== kept; old.remove()) [old, next] = [next, next.nextSibling]
      }
      for (const node of [...fresh.childNodes]) {
        const old = idOf(node) ? named.get(idOf(node)) : !idOf(next) && next
        if (old?.nodeName !== node.nodeName || !old.parentNode) {
          live.insertBefore(node, next)
          continue
        }
        dropUntil(old)
        next = old.nextSibling
        if (!old.isEqualNode(node)) patchNode(old, node)
      }
      dropUntil(null)
    }

    function patchNode(old, node) {
      if (!old.attributes) return void (old.data = node.data)
      if (old.nodeName === 'OUTPUT' || (old.nodeName === 'FORM' && isUnsaved(old))) return
      const wasSaved = old.nodeName === 'FORM' && old.matches(SAVED_FORMS)
      for (const name of old.getAttributeNames()) {
        if (name !== 'open' && name !== 'tabindex' && !node.hasAttribute(name)) old.removeAttribute(name)
      }
      for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value)
      patch(old, node)
      // A control that was once typed in no longer follows its attributes.
      if (wasSaved) controlsOf(old).filter(hasChanged).forEach(revert)
    }

    // This and the next look at the content before it is patched, and return what to do afterwards.
    function keepFocus(content) {
      const [opened, around] = [content.querySelector('[data-focus]'), []]
      for (let node = content.getRootNode().activeElement; node; node = node.parentElement) around.push(node)
      return () => {
        const fresh = content.querySelector('[data-focus]')
        const lost = around[0]?.isConnected === false && around.find((node) => node.isConnected)
        // Never a button, which a key that is still on its way would press.
        if (fresh && fresh !== opened) fresh.querySelector('input:not([type=hidden]), select, textarea')?.focus()
        else if (lost && lost !== content) Object.assign(lost, { tabIndex: -1 }).focus({ preventScroll: true })
      }
    }

    function keepFollowing(content) {
      const before = content.querySelector('[data-follow]')
      const [list, mark] = [before?.offsetParent, before?.dataset.follow]
      const offset = list && before.offsetTop - list.scrollTop
      const wasInSight = !list || (offset > -1 && offset < list.clientHeight)
      return () => {
        const now = content.querySelector('[data-follow]')
        if (now?.offsetParent && ((now !== before && wasInSight) || now.dataset.follow !== mark)) {
          now.offsetParent.scrollTop = now.offsetTop - now.offsetParent.clientHeight / 2
        }
      }
    }

    function isFirstTime(key) {
      const seen = JSON.parse(localStorage.getItem('handrail-auto') ?? '[]')
      if (seen.includes(key)) return false
      localStorage.setItem('handrail-auto', JSON.stringify([...seen, key].slice(-REMEMBERED_KEYS)))
      return true
    }

    function show(content, html) {
      const afterwards = [keepFocus(content), keepFollowing(content)]
      patch(content, element('template', { innerHTML: html }).content)
      afterwards.forEach((restore) => restore())
      for (const button of content.querySelectorAll('[data-auto]')) {
        if (!button.dataset.auto || isFirstTime(button.dataset.auto)) button.click()
      }
    }

    // The second click of a double click meets this, and not whatever the first has put under the pointer.
    function shield(root, { clientX, clientY }) {
      const cover = element('div', { className: 'shield', popover: 'manual', style: `left: ${clientX}px; top: ${clientY}px` })
      cover.onmousedown = (event) => event.preventDefault()
      root.append(cover)
      cover.showPopover()
      setTimeout(() => cover.remove(), DOUBLE_CLICK_MS)
    }

    // Places: the tabs of the host's sidebar, and the windows that float out of it.

    const kindOf = (place) => `handrail-${place}`

    // It ends above the dock, and holds a 16:10 picture with its title and caption.
    function windowBounds() {
      const views = [...document.querySelectorAll('[data-handrail-place=dock] > *')]
      const cards = views.flatMap((view) => [...(view.shadowRoot?.querySelectorAll('.dock') ?? [])])
      const tops = cards.filter((card) => card.checkVisibility()).map((card) => card.getBoundingClientRect().top)
      const [y, gap, chrome] = [70, 12, 80]
      const height = Math.min(Math.max(Math.min(innerHeight - 180, ...tops) - y - gap, 200), 390)
      const width = Math.round((height - chrome) * 1.6)
      return { x: Math.max(innerWidth - width - 40, 0), y, width, height }
    }

    class Places {
      slots = new Map()

      constructor(sidebar, tabs) {
        this.bar = tabs && sidebar?.openTabs?.subscribe && sidebar.mounted?.getSnapshot ? sidebar : undefined
      }

      get opened() {
        return [...this.slots.keys()].filter((place) => this.tabOf(place))
      }

      tabOf(place) {
        const isIt = (tab) => tab.kind === kindOf(place) && tab.sessionId === this.bar.mounted.getSnapshot()
        return this.bar?.openTabs.getSnapshot().find(isIt)
      }

      open(place) {
        const [{ bar }, tab] = [this, this.tabOf(place)]
        if (!bar) return
        const wasExpanded = bar.isExpanded()
        if (this.slots.get(place) !== 'window') return tab && wasExpanded ? bar.focus(tab.tabId) : bar.openTab(kindOf(place))
        if (tab) return
        const bounds = windowBounds()
        bar.openTab(kindOf(place))
        bar.float(bar.active().id, bounds)
        if (!wasExpanded && bar.isExpanded()) bar.toggleExpanded()
      }

      close(place) {
        if (this.tabOf(place)) this.bar.close(this.tabOf(place).tabId)
      }
    }

    // One view on the screen: it asks for its HTML again and again, and takes the clicks that send nothing.

    class Drawing {
      constructor(page, root, view, session, locale, signal) {
        Object.assign(this, { page, root, view, session, locale, signal, words: WORDS[locale] })
        const part = (className, role) => element('div', { className, role })
        Object.assign(this, { down: part('down', 'status'), content: part('content', null), said: part('said', 'status') })
        const { shown, drafts } = page.memoryOf(view)
        Object.assign(this, { shown, shared: (page.sharedBySession[session] ??= {}), forms: new Forms(this, drafts) })
        root.replaceChildren(this.down, this.content, this.said)
      }

      start() {
        const [{ root, page, signal }, draw] = [this, () => this.draw()]
        this.forms.listen()
        root.addEventListener('click', (event) => this.click(event), { signal })
        page.addEventListener('change', draw, { signal })
        addEventListener('focus', draw, { signal })
        signal.addEventListener('abort', () => clearTimeout(this.timer))
        draw()
      }

      get address() {
        const { shared, shown, session, locale } = this
        const open = this.page.places.opened.join(' ')
        return `handrail/ui/${this.view.name}?${new URLSearchParams({ ...shared, ...shown, open, session, locale })}`
      }

      async draw() {
        clearTimeout(this.timer)
        this.asking?.abort()
        const mine = (this.asking = new AbortController())
        const reply = await get(this.address, this.signal, mine.signal)
        const html = reply?.ok ? await reply.text().catch(() => {}) : undefined
        if (this.signal.aborted || mine.signal.aborted) return
        const isDown = html === undefined
        this.root.host.toggleAttribute('data-down', isDown)
        this.down.textContent = isDown && this.view.slot !== 'header' ? this.words.down : ''
        const again = isDown ? RETRY_MS : Number(reply.headers.get('x-refresh-ms'))
        if (again) this.timer = setTimeout(() => document.hidden || this.draw(), again)
        if (!isDown && html !== this.html) show(this.content, (this.html = html))
        this.forms.restoreDrafts()
      }

      // Even if the HTML is the same, since a form that was not saved has been left out of the patching.
      drawAfresh() {
        this.html = undefined
        return this.draw()
      }

      click(event) {
        const data = event.target.closest('[data-show], [data-open], [data-close]')?.dataset ?? {}
        const button = event.target.closest('button')
        if (event.detail && button) shield(this.root, event)
        if (button?.type === 'reset') this.forms.discard(button.form)
        if (data.share) {
          Object.assign(this.shared, parsed(data.share))
          this.page.redraw()
        }
        if (data.open) this.page.places.open(data.open)
        if (data.close) this.page.places.close(data.close)
        if (!data.show) return
        Object.assign(this.shown, parsed(data.show))
        this.said.textContent = ''
        this.draw()
      }
    }

    // One view's forms: it sends them, shows the replies, and keeps what is typed until it is saved.

    class Forms {
      unanswered = new Set()
      sending = Promise.resolve()

      constructor(drawing, drafts) {
        Object.assign(this, { drawing, drafts, root: drawing.root, words: drawing.words })
      }

      listen() {
        const { signal, content } = this.drawing
        const listeners = {
          submit: (event) => this.submit(event),
          input: ({ target }) => target.form && this.remember(target.form),
          change: ({ target }) => target.matches('select, [type=checkbox]') && this.saveLive(target.form),
          focusout: ({ target: { form }, relatedTarget }) => form?.contains(relatedTarget) || this.saveLive(form),
        }
        for (const [type, listener] of Object.entries(listeners)) this.root.addEventListener(type, listener, { signal })
        signal.addEventListener('abort', () => content.querySelectorAll('form').forEach((form) => this.saveLive(form)))
      }

      submit(event) {
        event.preventDefault()
        const { target: form, submitter: button, timeStamp: time } = event
        const [before, label] = [this.pressed, button?.textContent]
        this.pressed = { button, time, label }
        // A key that is pressed twice stays on its button, which may have become another.
        if (before?.button === button && before.label !== label && time - before.time < DOUBLE_CLICK_MS) return
        this.send(form, button)
      }

      saveLive(form) {
        if (form?.matches('[data-live]') && isUnsaved(form) && !this.drafts.get(idOf(form))?.refusal) this.send(form)
      }

      async send(form, button) {
        const values = valuesOf(controlsOf(form))
        const body = JSON.stringify({ ...values, ...valuesOf(button?.name ? [button] : []) })
        // The same press counts once while it is unanswered. Any other waits its turn, since it may be a Stop.
        if (this.unanswered.has(body)) return
        this.unanswered.add(body)
        const { isAccepted, words } = await this.post(form, body)
        this.unanswered.delete(body)
        if (!isAccepted) return void Object.assign(this.drafts.get(idOf(form)) ?? {}, { refusal: words })
        if (JSON.stringify(values) === JSON.stringify(valuesOf(controlsOf(form)))) {
          this.drafts.delete(idOf(form))
          // Defaults that are what was sent make the form count as saved, so that it is patched and nothing flickers.
          controlsOf(form).forEach('live' in form.dataset && !button?.name ? settle : revert)
        }
        Object.assign(this.drawing.shown, parsed(form.dataset.then))
        await this.drawing.drawAfresh()
        this.drawing.page.redraw()
      }

      async post(form, body) {
        const { address } = this.drawing
        form.ariaBusy = true
        this.say(form, '', true)
        const slow = setTimeout(() => this.say(form, this.words.working, true), SLOW_MS)
        const reply = await (this.sending = this.sending.then(() => fetch(address, { method: 'POST', body }).catch(() => {})))
        clearTimeout(slow)
        const words = reply?.ok || reply?.status === 422 ? await reply.text() : this.words.down
        this.say(form, words, Boolean(reply?.ok), reply?.headers.get('x-field') ?? '')
        form.ariaBusy = false
        return { isAccepted: reply?.ok, words }
      }

      say(form, words, isGood, at = '') {
        const [{ said }, outputs] = [this.drawing, [...form.querySelectorAll('output')]]
        for (const old of [said, ...this.root.querySelectorAll('output.good'), ...outputs]) old.textContent = ''
        const place = outputs.find((output) => output.htmlFor.value === at) ?? outputs.at(-1) ?? said
        place.textContent = words
        place.classList.toggle('good', isGood)
        place.classList.toggle('bad', !isGood)
        if (at) form.elements.namedItem(at)?.setCustomValidity(words)
        if (words && !isGood) for (let fold = place; (fold = fold.parentElement?.closest('details')); ) fold.open = true
        if (words && !(isGood && place !== said)) place.scrollIntoView({ block: 'nearest' })
      }

      remember(form) {
        for (const field of form.elements) field.setCustomValidity('')
        if (isUnsaved(form)) this.drafts.set(idOf(form), { form, values: valuesOf(controlsOf(form)) })
        else this.drafts.delete(idOf(form))
        // Now, and not when it is left: the page must not move between the two halves of a click.
        if ('live' in form.dataset) this.say(form, '', true)
      }

      restoreDrafts() {
        for (const [id, draft] of this.drafts) {
          const form = this.root.getElementById(id)
          if (!form || form === draft.form) continue
          draft.form = form
          for (const field of controlsOf(form)) {
            if (field.type === 'checkbox') field.checked = draft.values[field.name] === 'true'
            else field.value = draft.values[field.name]
          }
          this.say(form, draft.refusal ?? this.words.unsaved, false)
        }
      }

      discard(form) {
        controlsOf(form).forEach(revert)
        this.remember(form)
        this.say(form, '', true)
        this.drawing.drawAfresh()
      }
    }

    // A command's reply in the chat. The host's own row cuts it to one line, and makes no address a link.

    const [FIRST_LINES, LAST_LINES] = [12, 3]
    // A reply may quote a tested page, so only an address of Handrail's own files counts, and it stays on this host.
    const OWN_ADDRESS = /(https?:\/\/[^\s/]+\/handrail\/files(?:\/[\w-]+)+\.html)/

    function paragraph(lines) {
      const from = (address, position) => address.split('/').slice(position).join('/')
      const link = (address) => element('a', { href: from(address, 3), target: '_blank', textContent: from(address, -2) })
      const node = element('p', { className: 'words' })
      node.append(...lines.join('\n').split(OWN_ADDRESS).map((part, index) => (index % 2 ? link(part) : part)))
      return node
    }

    function folded(title, lines) {
      const fold = element('details')
      fold.append(element('summary', { textContent: title }), paragraph(lines))
      return fold
    }

    function replyBody(text, words) {
      const lines = text.split('\n')
      if (text.startsWith('# ')) return [folded(lines[0].slice(2), lines.slice(2))]
      const middle = lines.slice(FIRST_LINES, -LAST_LINES)
      if (middle.length < FIRST_LINES) return [paragraph(lines)]
      return [paragraph(lines.slice(0, FIRST_LINES)), folded(words.more(middle.length), middle), paragraph(lines.slice(-LAST_LINES))]
    }

    function reply({ name, outcome }, words) {
      const card = element('div', { className: `reply stack tight ${outcome?.kind === 'error' ? 'bad' : ''}` })
      const heading = element('div', { className: 'row' })
      heading.append(element('code', { className: 'quiet', textContent: name === 'handrail' ? 'Handrail' : `/${name}` }))
      if (outcome?.kind === 'error') heading.append(element('span', { className: 'tag', textContent: words.error }))
      card.append(heading, ...replyBody(outcome ? outcome.text || words.done : words.working, words))
      return card
    }

    // What all views share. It sends `change` when they should be drawn again.

    class Page extends EventTarget {
      sheet = new CSSStyleSheet()
      filled = new Set()
      // By view: what its `data-show` buttons have set, and by form what is typed and not saved, with why it was refused.
      memory = new Map()
      sharedBySession = {}

      constructor(ctx) {
        super()
        const [outlets, locales, sidebar, tabs] = ['slots', 'locale', 'sidebarRight', 'sidebarRightTabs'].map((name) => ctx.get(name))
        Object.assign(this, { ctx, outlets, locales, tabs, places: new Places(sidebar, tabs) })
      }

      language = () => languageOf(this.locales?.getSnapshot().active ?? navigator.language)
      onLanguage = (listener) => this.locales?.subscribe(listener) ?? (() => {})
      sessionOnScreen = () => this.ctx.get('uiSession')?.adapter?.current?.getSnapshot().key ?? ''
      redraw = () => this.dispatchEvent(new Event('change'))

      listen(signal) {
        const hasDrafts = () => [...this.memory.values()].some(({ drafts }) => drafts.size)
        addEventListener('beforeunload', (event) => hasDrafts() && event.preventDefault(), { signal })
        document.addEventListener('visibilitychange', () => document.hidden || this.redraw(), { signal })
        if (this.places.bar) this.ctx.effect(() => this.places.bar.openTabs.subscribe(this.redraw))
      }

      memoryOf({ name, slot }) {
        if (slot !== 'settings' || !this.memory.has(name)) this.memory.set(name, { shown: {}, drafts: new Map() })
        return this.memory.get(name)
      }

      register(slot, options, component) {
        return this.outlets?.inject(SLOTS[slot], () => {
          const undo = this.outlets.register({ name: SLOTS[slot], ...options }, component)
          this.filled.add(slot)
          return undo
        })
      }
    }

    // React only gives each view and reply its shadow root.

    const h = (...parts) => require('react').createElement(...parts)

    function useShadow(page, fill, dependencies) {
      const { useEffect, useRef, useSyncExternalStore } = require('react')
      const [host, locale] = [useRef(), useSyncExternalStore(page.onLanguage, page.language)]
      useEffect(() => {
        const [root, life] = [host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' }), new AbortController()]
        root.adoptedStyleSheets = [page.sheet]
        fill(root, locale, life.signal)
        return () => life.abort()
      }, [locale, ...dependencies])
      return host
    }

    function View({ page, view, sessionId }) {
      const fill = (root, locale, signal) => new Drawing(page, root, view, sessionId ?? page.sessionOnScreen(), locale, signal).start()
      return h('div', { ref: useShadow(page, fill, [sessionId]), 'data-handrail-view': view.name, 'data-slot-kind': view.slot })
    }

    function Reply({ page, node }) {
      const fill = (root, locale) => root.replaceChildren(reply(node, WORDS[locale]))
      return h('div', { ref: useShadow(page, fill, [node.outcome?.kind, node.outcome?.text]), 'data-handrail-reply': node.name })
    }

    // Start-up

    function mountPlace(page, place, views) {
      const [{ slot, title }] = views
      const [id, label, order] = [kindOf(place), () => title[page.language()], ORDER + page.places.slots.size]
      const isTab = slot === 'sidebar' || slot === 'window'
      if (isTab && !page.places.bar) return
      const style = isTab ? { height: '100%', overflow: 'auto' } : { display: 'contents' }
      const heading = () => h('h2', { style: { margin: '0 0 12px', fontSize: 16, fontWeight: 500 } }, `Handrail · ${label()}`)
      const Place = ({ sessionId }) => {
        const drawn = views.map((view) => h(View, { key: view.name, page, view, sessionId }))
        return h('div', { style, 'data-handrail-place': place }, slot === 'settings' && heading(), drawn)
      }
      const guide = slot === 'sidebar' ? [{ id: place, order, title: label }] : []
      if (isTab) page.ctx.effect(() => page.tabs.register({ id, kind: id, title: label, guide }))
      page.register(slot, isTab ? { key: id } : { id, order, label }, Place)
      page.places.slots.set(place, slot)
    }

    function mount(page, { css, views, commands }) {
      page.sheet.replaceSync(css)
      // The host's prompt would run a question's lines together.
      const style = document.head.appendChild(element('style', { textContent: '[data-approval-key] { white-space: pre-line }' }))
      page.ctx.effect(() => () => style.remove())
      for (const [place, stack] of Map.groupBy(views, (view) => view.place)) mountPlace(page, place, stack)
      for (const key of ['handrail', ...commands]) page.register('reply', { key }, ({ node }) => h(Reply, { page, node }))
    }

    async function awaitManifest(signal, onDown = () => {}) {
      for (; !signal.aborted; await pause()) {
        const answer = await get('handrail/ui/manifest', signal)
        if (answer?.status === 501) throw new Error("the host's login cannot be checked")
        const manifest = await answer?.json().catch(() => {})
        if (signal.aborted) return
        if (manifest) return manifest
        onDown()
      }
    }

    async function reportSeams(page, views, signal) {
      const used = [...views.map(({ slot }) => slot).filter((slot) => slot !== 'window'), 'reply']
      const body = JSON.stringify(Object.fromEntries(used.map((slot) => [slot, String(page.filled.has(slot))])))
      const notice = await fetch('handrail/seams', { method: 'POST', body, signal }).then((answer) => answer.json()).catch(() => {})
      announce(notice, page.language(), signal)
    }

    // After a restart DSH swaps its own plugins in an open page, which leaves it blank. The swap ends this plugin too, so
    // the watch outlives it. A page that goes blank with no restart is left alone, or it might reload for ever.
    function reloadIfLeftBlank({ instance }) {
      const app = document.getElementById('root')
      const watch = new MutationObserver(async () => {
        if (app.childElementCount) return
        const now = await awaitManifest(new AbortController().signal)
        if (now.instance !== instance && !app.childElementCount) location.reload()
      })
      if (app) watch.observe(app, { childList: true })
    }

    async function start(ctx, signal) {
      await ctx.get('loader')?.await()
      const page = new Page(ctx)
      page.listen(signal)
      const Down = () => h('p', { role: 'status', style: { textAlign: 'center', fontSize: 13 } }, WORDS[page.language()].down)
      let unsay
      const manifest = await awaitManifest(signal, () => (unsay ??= page.register('dock', { id: kindOf('down'), order: ORDER }, Down)))
      if (!manifest) return
      unsay?.()
      mount(page, manifest)
      reloadIfLeftBlank(manifest)
      await reportSeams(page, manifest.views, signal)
    }

    function apply(ctx) {
      const life = new AbortController()
      ctx.effect(() => () => life.abort())
      start(ctx, life.signal).catch((error) => {
        console.error('Handrail:', error)
        if (!life.signal.aborted) announce({ en: WORDS.en.broken, zh: WORDS.zh.broken }, languageOf(navigator.language), life.signal)
      })
    }
    return { apply }
  },
})
