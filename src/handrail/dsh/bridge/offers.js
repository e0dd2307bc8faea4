// Registers what the sidecar offers. A seam that this host lacks costs only what needs it, and is announced.
import { describeSession } from './services.js'

const PROMPT_ORDER = 4010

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

/**
 * A deferred tool stays registered, so a call to it is judged like any other. It is only left out of a conversation's
 * requests until the sidecar reveals it there. Returns the methods that the sidecar may call.
 */
export function adaptOffers(ctx, offers) {
  const revealed = new Map()
  const revealedTo = (agent) => revealed.get(describeSession(ctx, agent?.session).conversation) ?? { tools: [], guidance: '' }

  ctx.on('system-prompt/assemble', async (_, { agent }, next) => {
    const assembly = await next()
    const hidden = (offers.manifest?.deferred ?? []).filter((name) => !revealedTo(agent).tools.includes(name))
    return { ...assembly, tools: assembly.tools?.filter(({ name }) => !hidden.includes(name)) }
  })
  offers.require('systemPrompt', 'deferred tools get no guidance', (prompt) => {
    const text = ({ agent }) => revealedTo(agent).guidance
    return prompt.section({ name: 'handrail-deferred', order: PROMPT_ORDER, text, interpolate: false })
  })

  return {
    reveal({ conversation, tools, guidance }) {
      const before = revealed.get(conversation) ?? { tools: [], guidance: '' }
      if (tools.every((name) => before.tools.includes(name))) return
      revealed.set(conversation, { tools: [...before.tools, ...tools], guidance: `${before.guidance}\n\n${guidance}`.trim() })
    },

    async takes_pictures({ session }, signal) {
      const agent = ctx.get('agents')?.get(session)
      try {
        const { provider, model } = agent.session.requestHeader()?.config ?? agent.options
        return (await ctx.get('llm').resolveModelInfo(provider, model, signal)).inputModalities?.includes('image') ?? true
      } catch {
        return true // The host then says itself that it has left a picture out.
      }
    },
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
