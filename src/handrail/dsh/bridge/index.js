// The DSH plugin. It forwards the host's seams to the Python sidecar and knows no feature.
// Nothing here may throw from `apply` or leave a promise rejected: the first would let the host boot with no gate,
// and the second would end it.
import { homedir } from 'node:os'
import { join } from 'node:path'
import { watchAgents } from './agent-control.js'
import { installModes } from './modes.js'
import { adaptOffers, Offers, warn } from './offers.js'
import { mountProxy } from './proxy.js'
import { booted, profileOf, releaseOf, survey } from './seams.js'
import { describeCall, describeSession, hostServices, inEmptyTurn } from './services.js'
import { Sidecar } from './sidecar.js'
import { Confinements, defineTool } from './tools.js'

export const name = 'handrail'

const PROTOCOL = 2
const PROMPT_ORDER = 4000
const TURN_END_WAIT_MS = 10_000

export const apply = (ctx, config) => attach(ctx, (options) => new Sidecar({ ...config, ...options }), config)

/** `connect` gives the Python side: a sidecar, or the process that launched the host. */
export async function attach(ctx, connect, { origin, bootsAhead } = {}) {
  const home = ctx.get('profileContext')?.home ?? process.env.DSH_HOME ?? join(homedir(), '.dsh')
  const offers = new Offers(ctx)
  const define = (tool) => defineTool(ctx, sidecar, tool)
  const confinements = new Confinements(ctx, define)
  const modeMethods = installModes(ctx, offers, define, (...request) => sidecar.call(...request))
  const agents = watchAgents(ctx, (event) => inEmptyTurn.has(event.session?.id) || sidecar.notify('event', event))
  const [release, gate] = [releaseOf(ctx), { isGuarded: false, hasChecked: false }]
  const report = reporter(ctx, release, gate, (found) => sidecar.notify('seams', found))
  const sidecar = connect({
    warn,
    methods: { ...hostServices(ctx), ...confinements.methods, ...modeMethods, ...agents.methods, ...adaptOffers(ctx, offers) },
    async greet(peer) {
      offers.update(await peer.call('hello', { protocol: PROTOCOL, home, pid: process.pid, version: release.version }))
      report()
    },
    lost: () => confinements.abandon(),
  })
  ctx.effect(() => () => {
    agents.leave()
    return sidecar.stop()
  })

  installGate(ctx, sidecar, offers, origin, (news) => (Object.assign(gate, news), report()))
  offers.seam('tools', "Handrail's tools are missing", (tools, manifest) =>
    manifest.tools.map((tool) => () => tools.register(define(tool))),
  )
  offerCommands(ctx, sidecar, offers)
  offers.seam('systemPrompt', 'the model gets no guidance', (prompt, { guidance: text }) =>
    text ? [() => prompt.section({ name, order: PROMPT_ORDER, text, interpolate: false })] : [],
  )
  forwardEvents(ctx, sidecar, offers, confinements)
  mountProxy(ctx, sidecar)
  // The first model request must already have our tools. Every host waits for `apply`. The bundled one also waits
  // before it uses an agent, so it may boot on meanwhile if no page or preset needs us sooner.
  const started = sidecar.ready().then(() => {}, () => {})
  if (bootsAhead) ctx.on('agent/created', () => started, { prepend: true })
  else await started
}

/** Gives a function that tells the sidecar what this host is and has, once it has booted. */
function reporter(ctx, release, gate, send) {
  const [executable, profile] = [process.execPath, profileOf(ctx)]
  const boot = booted(ctx)
  const found = () => ({ ...release, executable, profile, seams: survey(ctx, gate), has_checked: gate.hasChecked })
  return () => void boot.then(() => send(found())).catch(() => {})
}

function installGate(ctx, sidecar, offers, origin, tell) {
  const refusals = new WeakMap()
  let hasChecked = false
  const down = (error) => downMessage(error?.message ?? error, origin)

  async function gate(exec, next) {
    // The others speak first, so that nobody is asked about a call that is refused anyway.
    const theirs = await next()
    if (theirs.kind === 'deny' || theirs.kind === 'cancel') return theirs
    const refusal = await describeCall(ctx, exec)
      .then((call) => sidecar.call('gate', call, exec.signal))
      .catch(down)
    refusals.set(exec, refusal)
    if (!hasChecked) tell({ hasChecked: (hasChecked = true) })
    if (exec.signal?.aborted) return { kind: 'cancel' }
    return refusal === null ? theirs : { kind: 'deny', reason: refusal }
  }
  ctx.on('tools/pre-execute', gate, { prepend: true })

  // An outer listener can skip or overrule the one above. Only a guard is final.
  const skipped = 'Handrail denied this call because another plugin bypassed its check.'
  const guard = (exec) => (refusals.has(exec) ? (refusals.get(exec) ?? undefined) : skipped)
  offers.require('tools', 'NOT PROTECTING: tool calls are not checked', (tools) => {
    const undo = tools.guard(guard)
    tell({ isGuarded: true })
    return undo
  })

  ctx.on('tools/result', (exec, result) => {
    if (refusals.get(exec) !== null) return
    const failed = Boolean(result.isError || result.value?.sandbox?.denied)
    sidecar.notify('finished', { session: exec.agent?.id ?? '', call: exec.callId ?? '', failed })
  })
}

function downMessage(cause, origin) {
  const [orRemove, orRemoveZh] = origin
    ? [`, or to remove the row with id "handrail" from ${origin}`, `，或从 ${origin} 中删除 id 为 "handrail" 的行`]
    : [', or to start DSH without Handrail', '，或不通过 Handrail 启动 DSH']
  return (
    `Handrail could not check this call (${cause}), so it was denied. It restarts by itself. ` +
    `If this goes on, ask the person to run \`handrail doctor\`${orRemove}.\n` +
    `Handrail 无法检查此调用，因此已拒绝。它会自动重启；若持续出现，请用户运行 \`handrail doctor\`${orRemoveZh}。`
  )
}

function offerCommands(ctx, sidecar, offers) {
  const define = ({ name, description, hint, recordInput }) => ({
    name,
    description,
    recordInput,
    ...(hint && { input: { hint } }),
    handler: ({ agent, rawInput: line, signal }) =>
      sidecar
        .call('command', { name, line, session: describeSession(ctx, agent.session) }, signal)
        .catch((error) => ({ kind: 'error', text: `Handrail: ${error?.message ?? error}` })),
  })
  offers.seam('commands', "Handrail's slash commands are missing", (commands, manifest) =>
    manifest.commands.map((command) => () => commands.register(define(command))),
  )
}

function forwardEvents(ctx, sidecar, offers, confinements) {
  const event = (type, session, data = {}) => ({ type, session: describeSession(ctx, session), data })
  ctx.on('session/event', (session, { type, data }) => {
    const wanted = confinements.has(session.header.id) ? offers.manifest?.confinedEvents : offers.manifest?.events
    if (wanted?.includes(type) && !inEmptyTurn.has(session.header.id)) sidecar.notify('event', event(type, session, data))
  })
  ctx.on('settings/document-updated', () => void sidecar.notify('settings_changed', {}))
  ctx.on('agent/created', ({ agent }) => void sidecar.notify('event', event('agent/created', agent.session)))
  ctx.on('agent/turn-stopping', async ({ agent }) => {
    const stopping = sidecar.call('event', event('agent/turn-stopping', agent.session)).catch(() => {})
    await Promise.race([stopping, new Promise((resolve) => setTimeout(resolve, TURN_END_WAIT_MS).unref())])
  })
}
