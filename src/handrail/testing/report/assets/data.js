// Reading what is embedded in the page. Only the run's summary is parsed at the start.

const run = JSON.parse(document.getElementById("run").textContent);
const detailBlocks = document.getElementById("details");
const BLOCK_SIZE = Number(detailBlocks.dataset.blockSize);
const STATUSES = ["PASS", "FAIL", "ERROR", "INCONCLUSIVE", "BLOCKED", "CANCELLED", "SKIPPED"].concat(
  run.totals.FLAKY ? ["FLAKY"] : [],
);

run.instances.forEach((entry, position) => (entry.position = position));

/** JavaScript would round a 64-bit id, and two that differ would look alike. */
function parseExactly(text) {
  return JSON.parse(text, (key, value, context) =>
    typeof value === "number" && context?.source && context.source !== String(value)
      ? JSON.rawJSON(context.source)
      : value,
  );
}

function numberOf(exact) {
  return Number(exact.rawJSON ?? exact);
}

function bytesOf(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** One line of JSON for each instance in the block. */
async function linesOf(block) {
  if (!detailBlocks.hasAttribute("data-packed")) return block.textContent.split("\n");
  const stream = new Blob([bytesOf(block.textContent)]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).text()).split("\n");
}

async function detailOf(entry) {
  const lines = await linesOf(detailBlocks.children[Math.floor(entry.position / BLOCK_SIZE)]);
  const detail = parseExactly(lines[entry.position % BLOCK_SIZE]);
  const { setup, steps, cleanup } = detail.record;
  const byId = new Map(detail.steps.map((step) => [step.id, Object.assign(step, { rows: [] })]));
  for (const row of [...setup, ...steps, ...cleanup]) byId.get(row.step).rows.push(row);
  for (const step of detail.steps) step.checks = checksOf(step);
  return detail;
}

/** The evaluated checks and the others, all in the shape of a row of the actual steps. */
function checksOf(step) {
  const notRun = step.notRun.map((check) => ({
    ...check,
    step: step.id,
    description: check.text,
    input: check.binding,
    result: check.status,
  }));
  return [...step.rows.filter((row) => row.type === "check"), ...notRun].sort((one, other) => one.id - other.id);
}

let embeddedEvidence;

function embedded([start, end]) {
  embeddedEvidence ??= document.getElementById("evidence").textContent;
  return embeddedEvidence.slice(start, end);
}

function saveActualSteps(name, header, records) {
  const text = JSON.stringify({ ...run.export, ...header, instances: records }, null, 2);
  save(`${name}.json`, [text], "application/json");
}

async function saveRunSteps() {
  const records = [];
  for (const block of detailBlocks.children) {
    for (const line of await linesOf(block)) records.push(parseExactly(line).record);
  }
  saveActualSteps(`actual-steps${run.suffix}`, {}, records);
}

function saveInstanceSteps(record) {
  saveActualSteps(`actual-steps-${record.id}${run.suffix}`, { rating: record.rating }, [record]);
}
