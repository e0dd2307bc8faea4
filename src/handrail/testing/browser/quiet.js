// Resolves once the document has been still for `quiet` milliseconds, or after `most`.
// If it is `attentive`, animations and the timers of the last action must be over too.
({ quiet, most, attentive }) =>
  new Promise((resolve) => {
    const TICKS = 3
    const { waiting, set } = window.__handrailTimers ?? { set: setTimeout }
    const endsSoon = (animation) => animation.playState === 'running' && animation.effect?.getComputedTiming().endTime <= most
    const isUnderWay = () => attentive && (waiting?.size || document.getAnimations().some(endsSoon))
    const done = () => {
      observer.disconnect()
      clearTimeout(timer)
      resolve()
    }
    let timer
    const wait = () => {
      clearTimeout(timer)
      timer = set(() => (isUnderWay() ? wait() : done()), quiet)
    }
    // A clock or a progress figure changes its text for ever.
    const changes = new Map()
    const isTicking = ({ type, target, addedNodes }) => {
      if (type === 'attributes' || [...addedNodes].some((node) => node instanceof Element)) return false
      changes.set(target, (changes.get(target) ?? 0) + 1)
      return changes.get(target) > TICKS && quiet < 100
    }
    const observer = new MutationObserver((records) => records.map(isTicking).every(Boolean) || wait())
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true })
    wait()
    set(done, most)
  })
