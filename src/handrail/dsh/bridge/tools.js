// The sidecar's tools as the host runs them, and sessions that are confined to some of them.
import { warn } from './offers.js'
import { presentNatively } from './seams.js'
import { describeCall, message } from './services.js'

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
  #histories = new WeakMap()

  constructor(ctx, define) {
    this.#ctx = ctx
    this.#define = define
    ctx.on('agent/pre-step', ({ agent }, next) => {
      try {
        this.#forget(agent.session)
      } catch (error) {
        warn(`the model keeps its earlier work in view (${error.message})`)
      }
      return next()
    })
  }

  methods = {
    confine: async ({ session, tools, guidance: text }) => {
      const agent = this.#ctx.get('agents').get(session)
      if (agent.status !== 'idle' || this.#undos.has(session)) return false
      const [registry, undos] = [agent.ctx.get('tools'), []]
      this.#undos.set(session, undos)
      this.#histories.set(agent.session, { start: agent.session.seq })
      try {
        undos.push(registry.restrict({ allow: [] }))
        for (const tool of tools) undos.push(registry.register(this.#define(tool)))
        const section = { name: 'handrail-confinement', order: PROMPT_ORDER, text, interpolate: false }
        undos.push(agent.ctx.get('systemPrompt').section(section))
        // Through `run_code`, a model could reach the machine with no tool at all.
        const presented = presentNatively(this.#ctx, agent, tools[0].name)
        undos.push(() => presented.then((undo) => undo()))
        await presented
      } catch (error) {
        await this.methods.release({ session })
        throw error
      }
      return true
    },

    forget: ({ session: id, text }) => {
      const { session } = this.#ctx.get('agents').get(id)
      Object.assign(this.#histories.get(session), { text, end: session.seq })
    },

    release: async ({ session }) => {
      const undos = this.#undos.get(session) ?? []
      this.#undos.delete(session)
      await Promise.allSettled(undos.map(async (undo) => undo()))
    },
  }

  // As the host's compaction does, and between two steps, when every call has its result. The log keeps everything.
  #forget(session) {
    const history = this.#histories.get(session)
    if (!history?.text) return
    const { start, end, text } = history
    history.text = undefined
    const { nodes } = session.surface
    const first = nodes.findIndex((seq) => seq >= start && session.eventAt(seq).type === 'user/message')
    if (first < 0) return
    const hidden = nodes.slice(first)
    const since = hidden.filter((seq) => seq >= end).map((seq) => session.eventAt(seq))
    const told = since.flatMap(({ type, data }) => (type === 'tool/result' ? data.message.content : []))
    const summary = message([text, ...told.flatMap((block) => block.text ?? [])].join('\n\n'))
    const surfaceOp = { op: 'replace', startSeq: hidden[0], endSeq: hidden.at(-1) }
    session.append('user/message', summary, { surfaceOp, sourceEventSeqs: hidden })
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
