// The sidecar's tools as the host runs them, and sessions that are confined to some of them.
import { describeCall } from './services.js'

const PROMPT_ORDER = 4100

export function defineTool(ctx, sidecar, { safe, ...tool }) {
  const render = (_, { text, image }) => [{ type: 'text', text }, ...(image ? [{ type: 'image', attachment: image }] : [])]
  return {
    ...tool,
    output: { schema: { type: 'object' }, render },
    isConcurrencySafe: () => safe,
    async execute(_, exec) {
      const { kind, text, picture, endsTurn } = await sidecar.call('tool', await describeCall(ctx, exec), exec.signal)
      if (kind === 'error') throw new Error(text)
      if (endsTurn) exec.concludeTurn()
      if (!picture) return { text }
      const [data, mediaType] = picture
      const file = { data: Buffer.from(data, 'base64'), mediaType, name: `${tool.name}.${mediaType.split('/')[1]}` }
      return { text, image: await ctx.get('attachments').saveImage(file) }
    },
  }
}

export class Confinements {
  #ctx
  #define
  #undos = new Map()

  constructor(ctx, define) {
    this.#ctx = ctx
    this.#define = define
  }

  methods = {
    confine: ({ session, tools, guidance: text }) => {
      const agent = this.#ctx.get('agents').get(session)
      if (agent.status !== 'idle' || this.#undos.has(session)) return false
      const [registry, undos] = [agent.ctx.get('tools'), []]
      this.#undos.set(session, undos)
      try {
        // Through `run_code`, a model could reach the machine with no tool at all.
        undos.push(registry.presentAs('native'), registry.restrict({ allow: [] }))
        for (const tool of tools) undos.push(registry.register(this.#define(tool)))
        const section = { name: 'handrail-confinement', order: PROMPT_ORDER, text, interpolate: false }
        undos.push(agent.ctx.get('systemPrompt').section(section))
      } catch (error) {
        this.methods.release({ session })
        throw error
      }
      return true
    },

    release: ({ session }) => {
      for (const undo of this.#undos.get(session) ?? []) undo()
      this.#undos.delete(session)
    },
  }

  has(session) {
    return this.#undos.has(session)
  }

  /** With its own tools gone, a model would try to finish the work with the ordinary ones. */
  abandon() {
    for (const session of this.#undos.keys()) {
      try {
        this.#ctx.get('agents')?.get(session)?.cancel({ kind: 'hook', reason: 'Handrail has stopped' })
        this.methods.release({ session })
      } catch {
        this.#undos.delete(session) // The agent is gone, and its tools with it.
      }
    }
  }
}
