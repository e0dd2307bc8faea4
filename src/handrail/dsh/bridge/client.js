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
    const BROKEN = {
      en: "Handrail cannot show its views in this DSH's page. `handrail doctor` says whether tool calls are checked.",
      zh: 'Handrail 无法在此 DSH 的页面中显示视图。运行 `handrail doctor` 可查看工具调用是否仍受检查。',
    }

    // It needs nothing of the host. One that is optional stays closed in this browser.
    function announce(notice, language, signal) {
      if (!notice || (notice.isOptional && localStorage.getItem('handrail-notice') === notice.en)) return
      const element = (tag, css, properties) => Object.assign(document.createElement(tag), { style: css, ...properties })
      const banner = element(
        'div',
        `position: fixed; z-index: 900; top: 84px; left: 50%; translate: -50%; display: flex; gap: 12px; align-items: start;
         box-sizing: border-box; width: max-content; max-width: min(640px, 92vw); padding: 10px 14px; border-radius: 10px;
         font-size: 13px; line-height: 1.5; color: #4d3800; background: #fff4d6; border: 1px solid #e6c15c`,
        { id: 'handrail-notice', role: 'alert', textContent: notice[language] },
      )
      const close = element('button', 'font: inherit; color: inherit; background: none; border: 0; cursor: pointer', {
        textContent: '✕',
        ariaLabel: { en: 'Dismiss', zh: '关闭' }[language],
        onclick: () => (banner.remove(), localStorage.setItem('handrail-notice', notice.en)),
      })
      banner.append(close)
      document.getElementById(banner.id)?.remove()
      document.body.append(banner)
      signal.addEventListener('abort', () => banner.remove())
    }

    const languageOf = (tag) => (tag.startsWith('zh') ? 'zh' : 'en')

    async function start(ctx, signal) {
      await ctx.get('loader')?.await()
      const SLOTS = {
        dock: 'conversation.input.dock',
        header: 'conversation.session.header.actions',
        sidebar: 'sidebar.right.pane.tab',
        window: 'sidebar.right.pane.tab',
        settings: 'settings.section',
        models: 'settings.models.footer',
      }
      const DOWN = {
        en: 'Handrail is not answering, so tool calls are denied and what it shows is out of date. Trying again…',
        zh: 'Handrail 没有响应：工具调用会被拒绝，显示的内容也已过时。正在重试……',
      }
      const [RETRY_MS, PATIENCE_MS, ORDER, REMEMBERED_KEYS] = [1000, 10_000, 500, 200]
      const { createElement: h, useEffect, useRef, useSyncExternalStore } = require('react')
      const [outlets, locales, sidebar, tabs] = ['slots', 'locale', 'sidebarRight', 'sidebarRightTabs'].map((name) => ctx.get(name))
      const bar = tabs && sidebar?.openTabs?.subscribe && sidebar.mounted?.getSnapshot ? sidebar : undefined
      const [sheet, changes, slots, filled] = [new CSSStyleSheet(), new EventTarget(), new Map(), new Set()]
      const language = () => languageOf(locales?.getSnapshot().active ?? navigator.language)
      const onLanguage = (listener) => locales?.subscribe(listener) ?? (() => {})
      const sessionOnScreen = () => ctx.get('uiSession')?.adapter?.current?.getSnapshot().key ?? ''
      const redrawAll = () => changes.dispatchEvent(new Event('change'))
      const get = (address, ...signals) =>
        fetch(address, { signal: AbortSignal.any([...signals, AbortSignal.timeout(PATIENCE_MS)]) }).catch(() => {})

      // Places

      const kindOf = (place) => `handrail-${place}`
      const tabOf = (place) =>
        bar?.openTabs.getSnapshot().find((tab) => tab.kind === kindOf(place) && tab.sessionId === bar.mounted.getSnapshot())

      function open(place) {
        if (!bar) return
        const wasExpanded = bar.isExpanded()
        if (slots.get(place) !== 'window') {
          return tabOf(place) && wasExpanded ? bar.focus(tabOf(place).tabId) : bar.openTab(kindOf(place))
        }
        if (tabOf(place)) return
        bar.openTab(kindOf(place))
        // It ends above the dock's buttons, and holds a 16:10 picture with its title and caption.
        const height = Math.min(Math.max(innerHeight - 250, 240), 390)
        const width = Math.round((height - 78) * 1.6)
        bar.float(bar.active().id, { x: Math.max(innerWidth - width - 40, 0), y: 70, width, height })
        if (!wasExpanded && bar.isExpanded()) bar.toggleExpanded()
      }

      function isFirstTime(key) {
        const seen = JSON.parse(localStorage.getItem('handrail-auto') ?? '[]')
        if (seen.includes(key)) return false
        localStorage.setItem('handrail-auto', JSON.stringify([...seen, key].slice(-REMEMBERED_KEYS)))
        return true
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
        const wasSaved = old.nodeName === 'FORM' && old.matches('[data-live], [data-draft]')
        for (const name of old.getAttributeNames()) if (name !== 'open' && name !== 'tabindex' && !node.hasAttribute(name)) old.removeAttribute(name)
        for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value)
        patch(old, node)
        // A control that was once typed in no longer follows its attributes.
        if (wasSaved) controlsOf(old).filter(hasChanged).forEach(revert)
      }

      function revert(field) {
        if (field.type === 'checkbox') field.checked = field.defaultChecked
        else field.value = field.options ? [...field.options].find((option) => option.defaultSelected)?.value : field.defaultValue
      }

      function show(content, html) {
        const followed = () => content.querySelector('[data-follow]')
        const offset = (row) => row.offsetTop - row.offsetParent.scrollTop
        const before = followed()
        const wasInSight = !before?.offsetParent || (offset(before) > -1 && offset(before) < before.offsetParent.clientHeight)
        const mark = before?.dataset.follow
        const [root, opened] = [content.getRootNode(), content.querySelector('[data-focus]')]
        const around = []
        for (let element = root.activeElement; element; element = element.parentElement) around.push(element)
        patch(content, Object.assign(document.createElement('template'), { innerHTML: html }).content)
        const fresh = content.querySelector('[data-focus]')
        const lost = around[0]?.isConnected === false && around.find((element) => element.isConnected)
        // Never a button, which a key that is still on its way would press.
        if (fresh && fresh !== opened) fresh.querySelector('input:not([type=hidden]), select, textarea')?.focus()
        else if (lost && lost !== content) Object.assign(lost, { tabIndex: -1 }).focus({ preventScroll: true })
        const now = followed()
        if (now?.offsetParent && ((now !== before && wasInSight) || now.dataset.follow !== mark)) {
          now.offsetParent.scrollTop = now.offsetTop - now.offsetParent.clientHeight / 2
        }
        for (const button of content.querySelectorAll('[data-auto]')) {
          if (!button.dataset.auto || isFirstTime(button.dataset.auto)) button.click()
        }
      }

      // Views

      const [DOUBLE_CLICK_MS, SLOW_MS] = [600, 1500]
      const WORKING = { en: 'Working…', zh: '正在处理……' }
      const UNSAVED = { en: 'This is not saved yet.', zh: '尚未保存。' }
      const controlsOf = (form) => [...form.elements].filter((field) => field.name && field.type !== 'submit')
      const valueOf = (field) => String(field.type === 'checkbox' ? field.checked : field.value)
      const valuesOf = (fields) => Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]))
      const hasChanged = (field) =>
        field.type === 'checkbox'
          ? field.checked !== field.defaultChecked
          : field.options
            ? field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0)
            : field.value !== field.defaultValue
      const isUnsaved = (form) => form.matches('[data-live], [data-draft]') && controlsOf(form).some(hasChanged)

      // By view: what its `data-show` buttons have set, and by form what is typed and not saved, with why it was refused.
      const memory = new Map()
      const sharedBySession = {}
      const warn = (event) => [...memory.values()].some(({ drafts }) => drafts.size) && event.preventDefault()
      ctx.effect(() => (addEventListener('beforeunload', warn), () => removeEventListener('beforeunload', warn)))

      function settle(field) {
        if (field.type === 'checkbox') field.defaultChecked = field.checked
        else if (field.options) for (const option of field.options) option.defaultSelected = option.selected
        else field.defaultValue = field.type === 'password' ? (field.value = '') : field.value
      }

      // The second click of a double click meets this, and not whatever the first has put under the pointer.
      function shield(root, { clientX, clientY }) {
        const cover = Object.assign(document.createElement('div'), { className: 'shield', popover: 'manual' })
        Object.assign(cover.style, { left: `${clientX}px`, top: `${clientY}px` })
        cover.onmousedown = (event) => event.preventDefault()
        root.append(cover)
        cover.showPopover()
        setTimeout(() => cover.remove(), DOUBLE_CLICK_MS)
      }

      function keepDrawn(root, { name, slot }, session, locale, signal) {
        const part = (className, role) => Object.assign(document.createElement('div'), { className, role })
        const [down, content, said] = [part('down', 'status'), part('content', null), part('said', 'status')]
        if (slot !== 'settings' || !memory.has(name)) memory.set(name, { shown: {}, drafts: new Map() })
        const { shown, drafts } = memory.get(name)
        const shared = (sharedBySession[session] ??= {})
        const unanswered = new Set()
        let timer, drawing, drawn, pressed
        let sending = Promise.resolve()
        root.adoptedStyleSheets = [sheet]
        root.replaceChildren(down, content, said)

        function address() {
          const open = [...slots.keys()].filter(tabOf).join(' ')
          return `handrail/ui/${name}?${new URLSearchParams({ ...shared, ...shown, open, session, locale })}`
        }

        async function draw() {
          clearTimeout(timer)
          drawing?.abort()
          const mine = (drawing = new AbortController())
          const reply = await get(address(), signal, mine.signal)
          const html = reply?.ok ? await reply.text().catch(() => {}) : undefined
          if (signal.aborted || mine.signal.aborted) return
          root.host.toggleAttribute('data-down', html === undefined)
          down.textContent = html === undefined && slot !== 'header' ? DOWN[locale] : ''
          const again = html === undefined ? RETRY_MS : Number(reply.headers.get('x-refresh-ms'))
          if (again) timer = setTimeout(() => document.hidden || draw(), again)
          if (html !== undefined && html !== drawn) show(content, (drawn = html))
          for (const [id, draft] of drafts) if (root.getElementById(id) !== draft.form) restore(root.getElementById(id), draft)
        }

        function restore(form, draft) {
          if (!form) return
          draft.form = form
          for (const field of controlsOf(form)) {
            if (field.type === 'checkbox') field.checked = draft.values[field.name] === 'true'
            else field.value = draft.values[field.name]
          }
          for (let fold = form; (fold = fold.parentElement.closest('details')); ) fold.open = true
          say(form, draft.refusal ?? UNSAVED[locale], false)
        }

        function remember(form) {
          for (const field of form.elements) field.setCustomValidity('')
          if (isUnsaved(form)) drafts.set(idOf(form), { form, values: valuesOf(controlsOf(form)) })
          else drafts.delete(idOf(form))
          // Now, and not when it is left: the page must not move between the two halves of a click.
          if ('live' in form.dataset) say(form, '', true)
        }

        function say(form, words, isGood, at = '') {
          for (const old of [said, ...root.querySelectorAll('output.good'), ...form.querySelectorAll('output')]) old.textContent = ''
          const outputs = [...form.querySelectorAll('output')]
          const place = outputs.find((output) => output.htmlFor.value === at) ?? outputs.at(-1) ?? said
          place.textContent = words
          place.classList.toggle('good', isGood)
          place.classList.toggle('bad', !isGood)
          if (at) form.elements.namedItem(at)?.setCustomValidity(words)
          if (words && !(isGood && place !== said)) place.scrollIntoView({ block: 'nearest' })
        }

        async function send(form, button) {
          const values = valuesOf(controlsOf(form))
          const request = { method: 'POST', body: JSON.stringify({ ...values, ...valuesOf(button?.name ? [button] : []) }) }
          // The same press counts once while it is unanswered. Any other waits its turn, since it may be a Stop.
          if (unanswered.has(request.body)) return
          unanswered.add(request.body)
          form.ariaBusy = true
          say(form, '', true)
          const slow = setTimeout(() => say(form, WORKING[locale], true), SLOW_MS)
          const to = address()
          const reply = await (sending = sending.then(() => fetch(to, request).catch(() => {})))
          clearTimeout(slow)
          const words = reply?.ok || reply?.status === 422 ? await reply.text() : DOWN[locale]
          say(form, words, Boolean(reply?.ok), reply?.headers.get('x-field') ?? '')
          unanswered.delete(request.body)
          form.ariaBusy = false
          if (!reply?.ok) return void (drafts.has(idOf(form)) && (drafts.get(idOf(form)).refusal = words))
          const isAsSent = () => JSON.stringify(values) === JSON.stringify(valuesOf(controlsOf(form)))
          if (isAsSent()) {
            drafts.delete(idOf(form))
            // Defaults that are what was sent make the form count as saved, so that it is patched and nothing flickers.
            controlsOf(form).forEach('live' in form.dataset && !button?.name ? settle : revert)
          }
          Object.assign(shown, Object.fromEntries(new URLSearchParams(form.dataset.then)))
          drawn = undefined
          await draw()
          redrawAll()
        }

        function submit(event) {
          event.preventDefault()
          const { target: form, submitter: button, timeStamp: time } = event
          const before = pressed
          pressed = { button, time, words: button?.textContent }
          // A key that is pressed twice stays on its button, which may have become another.
          if (before?.button === button && before.words !== pressed.words && time - before.time < DOUBLE_CLICK_MS) return
          send(form, button)
        }

        const saveLive = (form) => form?.matches('[data-live]') && isUnsaved(form) && !drafts.get(idOf(form))?.refusal && send(form)

        function click(event) {
          const { target } = event
          const data = target.closest('[data-show], [data-open], [data-close]')?.dataset ?? {}
          const button = target.closest('button')
          if (event.detail && button) shield(root, event)
          if (button?.type === 'reset') discard(button.form)
          if (data.share) {
            Object.assign(shared, Object.fromEntries(new URLSearchParams(data.share)))
            changes.dispatchEvent(new Event('change'))
          }
          if (data.open) open(data.open)
          if (data.close && tabOf(data.close)) bar.close(tabOf(data.close).tabId)
          if (!data.show) return
          Object.assign(shown, Object.fromEntries(new URLSearchParams(data.show)))
          said.textContent = ''
          draw()
        }

        function discard(form) {
          controlsOf(form).forEach(revert)
          remember(form)
          say(form, '', true)
          drawn = undefined
          draw()
        }

        const listeners = {
          submit,
          click,
          input: ({ target }) => target.form && remember(target.form),
          change: ({ target }) => target.matches('select, [type=checkbox]') && saveLive(target.form),
          focusout: ({ target: { form }, relatedTarget }) => form?.contains(relatedTarget) || saveLive(form),
        }
        for (const [type, listener] of Object.entries(listeners)) root.addEventListener(type, listener, { signal })
        changes.addEventListener('change', draw, { signal })
        addEventListener('focus', draw, { signal })
        signal.addEventListener('abort', () => {
          clearTimeout(timer)
          content.querySelectorAll('form').forEach(saveLive)
        })
        draw()
      }

      function View({ view, sessionId }) {
        const element = useRef()
        const locale = useSyncExternalStore(onLanguage, language)
        useEffect(() => {
          const life = new AbortController()
          const root = element.current.shadowRoot ?? element.current.attachShadow({ mode: 'open' })
          keepDrawn(root, view, sessionId ?? sessionOnScreen(), locale, life.signal)
          return () => life.abort()
        }, [sessionId, locale])
        return h('div', { ref: element, 'data-handrail-view': view.name, 'data-slot-kind': view.slot })
      }

      // Start-up

      const register = (slot, options, component) =>
        outlets?.inject(SLOTS[slot], () => {
          const undo = outlets.register({ name: SLOTS[slot], ...options }, component)
          filled.add(slot)
          return undo
        })

      function mount({ css, views }) {
        sheet.replaceSync(css)
        for (const [place, stack] of Map.groupBy(views, (view) => view.place)) {
          const [{ slot, title }] = stack
          const [id, label, order] = [kindOf(place), () => title[language()], ORDER + slots.size]
          const isTab = slot === 'sidebar' || slot === 'window'
          if (isTab && !bar) continue
          const style = isTab ? { height: '100%', overflow: 'auto' } : { display: 'contents' }
          const heading = () => h('h2', { style: { margin: '0 0 12px', fontSize: 16, fontWeight: 500 } }, `Handrail · ${label()}`)
          const Place = ({ sessionId }) => {
            const drawn = stack.map((view) => h(View, { key: view.name, view, sessionId }))
            return h('div', { style, 'data-handrail-place': place }, slot === 'settings' && heading(), drawn)
          }
          const guide = slot === 'sidebar' ? [{ id: place, order, title: label }] : []
          if (isTab) ctx.effect(() => tabs.register({ id, kind: id, title: label, guide }))
          register(slot, isTab ? { key: id } : { id, order, label }, Place)
          slots.set(place, slot)
        }
      }

      async function reportSeams(views) {
        const used = views.map(({ slot }) => slot).filter((slot) => slot !== 'window')
        const body = JSON.stringify(Object.fromEntries(used.map((slot) => [slot, String(filled.has(slot))])))
        const notice = await fetch('handrail/seams', { method: 'POST', body, signal }).then((reply) => reply.json()).catch(() => {})
        announce(notice, language(), signal)
      }

      async function boot() {
        const Down = () => h('p', { role: 'status', style: { textAlign: 'center', fontSize: 13 } }, DOWN[language()])
        for (let unsay; !signal.aborted; await new Promise((resolve) => setTimeout(resolve, RETRY_MS))) {
          const reply = await get('handrail/ui/manifest', signal)
          const manifest = await reply?.json().catch(() => {})
          if (signal.aborted) return
          if (reply?.status === 501) throw new Error("the host's login cannot be checked")
          if (manifest) {
            unsay?.()
            mount(manifest)
            return reportSeams(manifest.views)
          }
          unsay ??= register('dock', { id: kindOf('down'), order: ORDER }, Down)
        }
      }

      if (bar) ctx.effect(() => bar.openTabs.subscribe(redrawAll))
      document.addEventListener('visibilitychange', () => document.hidden || redrawAll(), { signal })
      await boot()
    }

    function apply(ctx) {
      const life = new AbortController()
      ctx.effect(() => () => life.abort())
      start(ctx, life.signal).catch((error) => {
        console.error('Handrail:', error)
        if (!life.signal.aborted) announce(BROKEN, languageOf(navigator.language), life.signal)
      })
    }
    return { apply }
  },
})
