// Moves the host's clock by the seconds in the file that CLOCK_OFFSET names. skewed.py does so for the sidecar.
import { readFileSync } from 'node:fs'

export function apply() {
  const real = Date.now
  Date.now = () => real() + 1000 * Number(readFileSync(process.env.CLOCK_OFFSET, 'utf8'))
}
