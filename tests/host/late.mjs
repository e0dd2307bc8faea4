// Holds back whatever waits for `late` until well after the sidecar has started, as a busy machine does.
export async function apply(ctx) {
  await new Promise((resolve) => setTimeout(resolve, 4000))
  ctx.provide('late', {})
}
