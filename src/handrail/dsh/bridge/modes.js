// Modes, which only some conversations have, and what the sidecar may ask about a conversation.
import { createHash } from 'node:crypto'
import { warn } from './offers.js'
import { callTool, callsDirectly } from './seams.js'
import { describeSession, message } from './services.js'

const PROMPT_ORDER = 4050
const REFRESH_WAIT_MS = 5_000
const ASKING_TOOLS = ['ask_user_question', 'exit_plan_mode']

const textOf = ({ content }) => content.flatMap(({ type, text }) => (type === 'text' ? [text] : [])).join('\n')
const presetOf = (ctx, agent) => agent && ctx.get('agentPresets')?.composedPreset(agent.ctx)
const cwdOf = (ctx, { session }) => ctx.get('workingDirectory')?.get(session) ?? describeSession(ctx, session).workspace

/** `ask` calls the sidecar. Returns the methods that the sidecar may call. */
export function installModes(ctx, offers, define, ask) {
  let everywhere = []
  const equipped = new Map()
  const modesOf = (agent) =>
    (offers.manifest?.modes ?? []).filter(({ preset: { id } }) => everywhere.includes(id) || presetOf(ctx, agent) === id)
  const refresh = () => ask('modes_everywhere').then((ids) => void (everywhere = ids), () => {})

  ctx.on('agent/created', () => Promise.race([refresh(), new Promise((go) => setTimeout(go, REFRESH_WAIT_MS).unref())]))

  // The preset can change until the first turn. From then on the request's prefix must not.
  ctx.on('agent/status', ({ agent, status }) => {
    if (status !== 'running' || equipped.has(agent)) return
    const undos = []
    equipped.set(agent, undos)
    try {
      for (const { preset, tools, guidance: text } of modesOf(agent)) {
        for (const tool of tools) undos.push(agent.ctx.get('tools').register(define(tool)))
        const section = { name: `handrail-${preset.id}`, order: PROMPT_ORDER, text, interpolate: false }
        undos.push(agent.ctx.get('systemPrompt').section(section))
      }
    } catch (error) {
      warn(`a mode's tools are missing (${error.message})`)
    }
  })
  ctx.on('agent/disposed', ({ agent }) => void equipped.delete(agent))
  ctx.effect(() => () => [...equipped.values()].flat().forEach((undo) => undo()))

  ctx.on('agent/pre-step', async ({ agent, signal }, next) => {
    const step = await next()
    const said = step.messages?.filter(({ source }) => source.kind === 'user') ?? []
    const modes = said.length && agent.session.header.origin !== 'subagent' ? modesOf(agent) : []
    if (!modes.length) return step
    const request = {
      modes: modes.map(({ preset }) => preset.id),
      session: describeSession(ctx, agent.session),
      text: said.map(textOf).join('\n'),
      cwd: cwdOf(ctx, agent),
      can_read: callsDirectly(ctx, agent, 'read'),
    }
    const notices = await ask('prepare', request, signal).catch(() => [])
    return { ...step, messages: [...step.messages, ...notices.map(message)] }
  })

  offerPresets(ctx, offers)
  return { ...conversationServices(ctx), refresh_modes: refresh }
}

// A preset cannot inherit, so each is a copy of the standard one as this host has it.
function offerPresets(ctx, offers) {
  const registered = new Map()
  const lost = (error) => warn(`a preset is missing (${error.message})`)
  async function offer() {
    const presets = ctx.get('agentPresets')
    const standard = presets?.definitions?.get('standard')
    for (const { preset } of (standard && offers.manifest?.modes) || []) {
      if (registered.has(preset.id)) continue
      const definition = { ...preset, plugins: structuredClone(standard.config.plugins) }
      // Its rows are found relative to whoever registers it.
      registered.set(preset.id, standard.context.get('agentPresets').register(definition).catch(lost))
    }
  }
  ctx.get('appReady')?.onReady(() => offer().catch(lost))
  offers.seam('tools', 'presets are missing', () => (offer().catch(lost), []))
  ctx.effect(() => () => Promise.allSettled([...registered.values()].map(async (undo) => (await undo)?.())))
}

function conversationServices(ctx) {
  const agentOf = (session) => ctx.get('agents')?.get(session)

  return {
    preset: ({ session }) => presetOf(ctx, agentOf(session)),

    transcript({ session }) {
      const agent = agentOf(session)
      const chain = [agent]
      while (chain[0]?.session.header.origin === 'subagent') chain.unshift(agentOf(chain[0].session.header.parentSession))
      // A forked subagent starts with a copy of its parent's messages.
      const entries = new Map(chain.filter(Boolean).flatMap((member) => [...saidTo(member)]).map((entry) => [entry.id, entry]))
      return {
        preset: presetOf(ctx, agent),
        cwd: agent ? cwdOf(ctx, agent) : '',
        entries: [...entries.values()].sort((first, second) => first.time - second.time),
        isWhole: Boolean(chain[0]),
      }
    },

    async call_tool({ session, name, args }, signal) {
      const result = await callTool(ctx, { name, args, agent: agentOf(session), signal })
      return { text: textOf(result), isError: Boolean(result.isError), value: result.value }
    },

    visible_notices: ({ session }) =>
      agentOf(session)
        .session.deriveMessages()
        .filter(({ source }) => source?.kind === 'handrail')
        .map((notice) => createHash('sha256').update(textOf(notice)).digest('hex')),

    async complete({ session, system, text, maxTokens }, signal) {
      const agent = agentOf(session)
      const { provider, model } =
        agent?.session.requestHeader()?.config ?? agent?.options ?? ctx.get('agentDefaultModel').currentSelection()
      const request = { provider, model, system, messages: [message(text)], maxTokens, temperature: 0, signal }
      const reply = { model, text: '' }
      // The host refuses any effort for a model that cannot think, and `off` for one that must.
      const { reasoning } = (await ctx.get('llm').resolveModelInfo?.(provider, model, signal).catch(() => null)) ?? {}
      if (reasoning?.efforts.some(({ id }) => id === 'off')) request.reasoningEffort = 'off'
      for await (const chunk of ctx.get('llm').stream(request)) {
        if (chunk.type === 'text-delta') reply.text += chunk.text
        if (chunk.type === 'usage') reply.usage = chunk.usage
        if (chunk.type === 'finish' && chunk.reason.kind === 'error') return null
      }
      return reply
    },

    // The host copies a project's `.env` into its own environment, and that file travels with a repository.
    variable: ({ name }) => ctx.get('launchEnvironment')?.getFrom(name, ['process', 'user-env'])?.value,
  }
}

/** What the person has sent to this agent or answered it. The log keeps what compaction hides from the model. */
function* saidTo({ session, inbox }) {
  const calls = new Map()
  // A model's prompt for a subagent is marked as the user's too, but only what comes from the page has an rpcId.
  let isDelegated = session.header.origin === 'subagent'
  function* ofMessage({ id, source, content }, time) {
    const isTyped = source.kind === 'user' && (!isDelegated || source.rpcId !== undefined)
    if (isTyped || source.kind === 'user-question-reply') yield { id, time, kind: source.kind, text: textOf({ content }) }
  }
  function* ofResult({ name: kind, arguments: args } = {}, result, id, time) {
    if (ASKING_TOOLS.includes(kind)) yield { id, time, kind, args, isError: Boolean(result.isError), text: textOf(result) }
  }
  for (let seq = 0, time = 0; seq < session.seq; seq++) {
    const { type, time: logged, data, surfaceOp = 'append' } = session.eventAt(seq)
    const id = `${seq} ${logged}`
    time = Math.max(time, logged) // A clock that is set back must not put a withdrawal before its permission.
    if (surfaceOp !== 'append') continue
    if (type === 'subagent/descriptor') isDelegated = true // The person has forked a subagent's session.
    if (type === 'user/message') yield* ofMessage(data, time)
    if (type === 'tool/call') calls.set(data.callId, data)
    if (type === 'tool/result') yield* ofResult(calls.get(data.message.toolCallId), data.message, id, time)
    if (type === 'tool/ptc-dispatch') yield* ofResult(data, data, id, time)
    if (type === 'command/run' && data.name === 'goal') yield { id, time, kind: 'user', text: `/goal${data.args ?? ''}` }
  }
  for (const queued of [...inbox.nextStep, ...inbox.nextTurn]) yield* ofMessage(queued, Number.MAX_SAFE_INTEGER)
}
