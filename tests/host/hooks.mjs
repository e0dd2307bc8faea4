// Another plugin's hooks, which end a turn or the host when a prompt or a call's description asks for it.
export function apply(ctx) {
  ctx.on('agent/pre-step', ({ messages }, next) =>
    JSON.stringify(messages).includes('[refuse]') ? { kind: 'reject' } : next(),
  )
  ctx.on('tools/pre-execute', ({ agent, arguments: args }, next) => {
    if (args.description === 'halt') agent.cancel({ kind: 'hook', reason: 'over the budget' })
    if (args.description === 'crash') Promise.reject(new Error('a plugin has a bug'))
    return next()
  })
}
