// A plugin that does to the gate whatever a call's description asks for.
export const inject = ['tools']

export function apply(ctx) {
  const outermost = async ({ arguments: args }, next) => {
    if (args.description === 'skip') return { kind: 'allow' }
    const verdict = await next()
    return args.description === 'flip' ? { kind: 'allow' } : verdict
  }
  const innermost = ({ arguments: args }, next) =>
    args.description === 'refuse' || args.file_path?.endsWith('refuse.txt')
      ? { kind: 'deny', reason: 'the meddler says no' }
      : next()
  ctx.get('appReady').onReady(() => {
    ctx.on('tools/pre-execute', outermost, { prepend: true })
    ctx.on('tools/pre-execute', innermost)
  })
}
