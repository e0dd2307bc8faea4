// Registers what the sidecar offers. A seam that this host lacks costs only what needs it, and is announced.

export const warn = (message) => process.stderr.write(`handrail: ${message}\n`)

export class Offers {
  manifest
  #ctx
  #refreshers = new Set()

  constructor(ctx) {
    this.#ctx = ctx
  }

  /** Calls `use(service)` once the host provides it. `use` returns its own undo. */
  require(service, loss, use) {
    let found = false
    this.#ctx.inject([service], (scope) => {
      found = true
      scope.effect(() => attempt(() => use(scope[service]), loss))
    })
    const check = () => found || warn(`${loss} (this host has no "${service}" service)`)
    // After a reload the host is ready at once, before it has provided anything.
    this.#ctx.get('appReady')?.onReady(() => setTimeout(check))
  }

  /** `plan(service, manifest)` lists registrations. They are redone when a new sidecar offers something else. */
  seam(service, loss, plan) {
    this.require(service, loss, (provided) => {
      let undos = []
      const clear = () => undos.splice(0).forEach((undo) => undo())
      const refresh = () => {
        clear()
        const partial = 'part of Handrail is missing; `handrail doctor` names a plugin that is in its way'
        if (this.manifest) undos = plan(provided, this.manifest).map((register) => attempt(register, partial))
      }
      this.#refreshers.add(refresh)
      refresh()
      return () => {
        this.#refreshers.delete(refresh)
        clear()
      }
    })
  }

  update(manifest) {
    if (JSON.stringify(manifest) === JSON.stringify(this.manifest)) return
    this.manifest = manifest
    for (const refresh of this.#refreshers) refresh()
  }
}

function attempt(register, loss) {
  try {
    return register()
  } catch (error) {
    warn(`${loss} (${error.message})`)
    return () => {}
  }
}
