// Keeps the short timers that an action has set, by which a page opens a dialog or puts off a search.
{
  const [LONGEST, REACTION] = [800, 100]
  const waiting = new Set()
  let acted = -Infinity
  for (const type of ['pointerover', 'pointerup', 'keydown', 'input']) addEventListener(type, () => (acted = performance.now()), true)
  const [set, clear] = [setTimeout, clearTimeout]
  window.setTimeout = (handler, delay, ...rest) => {
    const timer = set(handler, delay, ...rest)
    if (delay <= LONGEST && performance.now() - acted < REACTION) {
      waiting.add(timer)
      set(() => waiting.delete(timer), delay)
    }
    return timer
  }
  window.clearTimeout = (timer) => {
    waiting.delete(timer)
    clear(timer)
  }
  Object.defineProperty(window, '__handrailTimers', { value: { waiting, set } })
}
