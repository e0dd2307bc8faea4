// Slash commands for what a person does on the web page and the driver cannot.
export const inject = ['commands', 'credentials']

export function apply(ctx) {
  const offer = (name, act) =>
    ctx.commands.register({
      name,
      description: name,
      recordInput: false,
      handler: async ({ rawInput }) => ({ kind: 'success', text: JSON.stringify((await act(rawInput.trim())) ?? null) }),
    })
  offer('save-key', async (key) => {
    await (key ? ctx.credentials.set('TYPESAFE_API_KEY', key) : ctx.credentials.unset('TYPESAFE_API_KEY'))
  })
  offer('reopen', async (session) => (await ctx.get('sessionController').resolveAgent(session)).error?.message)
  offer('presets', () => ctx.get('agentPresets').list())
}
