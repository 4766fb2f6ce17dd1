// Shows /status. Whatever comes from there goes into the page as text, never as markup.

const POLL_MS = 2000;
const TIMEOUT_MS = 5000;
const SHOWN_BLOCKS = 8;
const UNKNOWN = "–";

const STATE_TONES = { mining: "good", failed: "bad", disabled: "plain" };

// The words and the tone for each.
const DEVICE_STATES = {
  starting: ["Starting", "wait"],
  tuning: ["Tuning", "wait"],
  mining: ["Mining", "good"],
  idle: ["Idle", "plain"],
  hot: ["Too hot", "wait"],
  recovering: ["Recovering", "bad"],
  set_aside: ["Set aside", "bad"],
  lost: ["Lost", "bad"],
};
const FATES = {
  submitted: ["Submitted", "plain"],
  refused: ["Refused", "bad"],
  imported: ["Side chain", "wait"],
  best: ["Confirming", "plain"],
  final: ["Final", "good"],
  orphaned: ["Orphaned", "bad"],
  unknown: ["Unknown", "wait"],
};

// Numbers as people read them.

const known = (value, format) => (value === null ? UNKNOWN : format(value));
const digits = (value, most, least = 1) =>
  value.toLocaleString("en", { maximumSignificantDigits: most, minimumSignificantDigits: least });
const whole = (value) => Math.round(value).toLocaleString("en");
const percent = (ratio) => `${ratio >= 0.1 ? whole(100 * ratio) : digits(100 * ratio, 2)}%`;
const sentence = (text) => text.replace(/^(?!gpu|cpu)./, (letter) => letter.toUpperCase());

function scaled(value, leastDigits) {
  const prefixes = ["", "k", "M", "G", "T", "P", "E"];
  const step = Math.max(0, Math.floor(Math.log10(value.toPrecision(4)) / 3));
  if (step >= prefixes.length) return `${value.toExponential(2)} `;
  return `${digits(value / 1000 ** step, 4, value === 0 ? 1 : leastDigits)} ${prefixes[step]}`;
}

const rate = (hashes, leastDigits = 4) => `${scaled(hashes, leastDigits)}H/s`;

function duration(seconds) {
  if (seconds < 0.9995) return `${whole(seconds * 1000)} ms`;
  const units = [["s", 1, 120], ["min", 60, 120], ["h", 3600, 48], ["days", 86400, 730], ["years", 31557600, 1e6]];
  for (const [name, size, below] of units) {
    const count = seconds / size;
    if (count < below) return `${count < 10 ? digits(count, 2) : whole(count)} ${name}`;
  }
  return "over a million years";
}

const elapsed = (seconds) => (seconds < 60 ? `${whole(Math.max(0, seconds))} s` : duration(seconds));

// Elements.

const byId = (id) => document.getElementById(id);

// An unchanged text is left alone, so that a screen reader does not say it again.
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function toned(made, tone) {
  made.dataset.tone = tone;
  return made;
}

function pill(table, key) {
  const [words, tone] = table[key] ?? [key, "plain"];
  return toned(element("span", "pill", words), tone);
}

const figures = (pairs) =>
  pairs.map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value)));

// The chart.

let chartPoints = []; // [seconds ago, rate], oldest first.

// The least round number above `value`.
function roundAbove(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1.2, 1.6, 2, 3, 4, 5, 6, 8, 10, 12].find((step) => step * power > 1.04 * value);
}

const chartX = (ago) => 100 * (1 - ago / (chartPoints[0][0] || 1));

function showChart(status) {
  chartPoints = [...status.history, [0, status.hashrate]];
  const highest = Math.max(...chartPoints.map(([, value]) => value));
  const top = roundAbove(highest || 1);
  const line = chartPoints.map(([ago, value]) => `${chartX(ago)} ${100 * (1 - value / top)}`).join("L");
  const drawn = chartPoints.length > 1;
  byId("chart-line").setAttribute("d", drawn ? `M${line}` : "");
  byId("chart-area").setAttribute("d", drawn ? `M${line}V100H0Z` : "");
  setText("chart-top", highest ? rate(top, 1) : "");
  setText("chart-middle", highest ? rate(top / 2, 1) : "");
  setText("chart-start", drawn ? `${elapsed(chartPoints[0][0])} ago` : "");
}

function showReading(event) {
  if (chartPoints.length < 2) return;
  const box = byId("chart").getBoundingClientRect();
  const distance = ([ago]) => Math.abs(chartX(ago) - (100 * (event.clientX - box.left)) / box.width);
  const [ago, value] = chartPoints.reduce((best, point) => (distance(point) < distance(best) ? point : best));
  byId("chart-cursor").hidden = false;
  byId("chart-cursor").style.left = `${chartX(ago)}%`;
  byId("chart-reading").style.translate = `${-chartX(ago)}%`;
  setText("chart-reading", `${rate(value)}, ${ago ? `${elapsed(ago)} ago` : "now"}`);
}

// The parts of the page.

function showState(headline, subline, tone) {
  setText("headline", headline);
  setText("subline", subline);
  toned(byId("state"), tone);
}

function showHealth(status) {
  const failing = status.health.status === "failing";
  const since = `For ${elapsed(status.state_seconds)}`;
  showState(sentence(status.reason), since, failing ? "bad" : STATE_TONES[status.state] ?? "wait");
  const problems = status.health.problems.filter((problem) => problem !== status.reason);
  toned(byId("problems"), failing ? "bad" : "wait");
  byId("problems").replaceChildren(...problems.map((problem) => element("li", "", sentence(problem))));
}

function showRate(status) {
  const notes = [];
  if (status.verified_hashrate !== null) notes.push(`${rate(status.verified_hashrate)} verified`);
  if (status.power_watts !== null) notes.push(`${whole(status.power_watts)} W`);
  if (status.hashes > 0) notes.push(`${percent(status.hashes_lost / status.hashes)} lost to template changes`);
  setText("hashrate", rate(status.hashrate));
  setText("rate-note", notes.join(" · "));
  showChart(status);
}

// Blocks come at random, at a steady mean rate. Tells the odds over the first span in which they are fair.
function chanceOfBlock(meanWait) {
  const spans = [["minute", 60], ["hour", 3600], ["day", 86400], ["week", 604800], ["year", 31557600]];
  const [name, seconds] = spans.find(([, span]) => span > meanWait / 4) ?? spans.at(-1);
  const chance = -Math.expm1(-seconds / meanWait);
  return `${chance > 0.99 ? "Over 99%" : percent(chance)} chance in the next ${name}`;
}

function showOdds(status) {
  const wait = status.expected_block_seconds;
  setText("expected", known(wait, duration));
  setText("chance", wait === null ? "Known only while mining" : chanceOfBlock(wait));
  setText("effort", percent(status.effort));
  byId("effort-bar").style.width = `${Math.min(100, 100 * status.effort)}%`;
  setText("share", known(status.network_share, percent));
  setText("difficulty", known(status.difficulty, (text) => scaled(Number(text), 1).trim()));
  setText("height", known(status.height, whole));
}

function deviceRow(device) {
  const threads = device.threads && `${device.threads} thread${device.threads === 1 ? "" : "s"}`;
  const facts = [device.id, device.pci, device.kernel ?? device.engine, threads].filter(Boolean);
  const notes = [
    device.reason && sentence(device.reason),
    device.last_fault && device.last_fault !== device.reason && `Last fault: ${device.last_fault}`,
    device.shares_wrong > 0 && `${whole(device.shares_wrong)} of ${whole(device.shares_checked)} shares were wrong`,
    device.other_processes > 0 && "Another process is using this card",
  ].filter(Boolean);
  return element("li", "",
    element("div", "",
      element("p", "", element("b", "name", device.name), pill(DEVICE_STATES, device.state)),
      element("p", "quiet small", facts.join(" · "))),
    element("dl", "", ...figures([
      ["Counted", rate(device.hashrate)],
      ["Verified", known(device.verified_hashrate, rate)],
      ["Temperature", known(device.temperature_celsius, (degrees) => `${whole(degrees)} °C`)],
      ["Power", known(device.power_watts, (watts) => `${whole(watts)} W`)],
      ["Efficiency", known(device.megahashes_per_joule, (value) => `${value.toFixed(2)} MH/J`)],
      ["Faults", whole(device.faults)],
    ])),
    ...notes.map((note) => element("p", "note quiet small", note)));
}

function showDevices({ devices }) {
  byId("devices").replaceChildren(...devices.map(deviceRow));
  byId("no-devices").hidden = devices.length > 0;
}

function blockRow(block, now) {
  const found = element("td", "", `${elapsed((now - Date.parse(block.time)) / 1000)} ago`);
  found.title = new Date(block.time).toLocaleString();
  const hash = element("td", "roomy hash quiet", known(block.block_hash, (hex) => `${hex.slice(0, 8)}…${hex.slice(-6)}`));
  hash.title = block.block_hash ?? "";
  return element("tr", "",
    element("td", "", known(block.height, whole)),
    element("td", "", pill(FATES, block.fate)),
    found,
    element("td", "", known(block.effort, percent)),
    element("td", "roomy", block.device),
    hash);
}

function showBlocks({ blocks, time }) {
  const all = blocks.lifetime;
  const counts = [["Found", all.found], ["Final", all.final], ["Pending", all.pending], ["Orphaned", all.orphaned]];
  counts.push(...[["Refused", all.refused], ["Unknown", all.unknown]].filter(([, count]) => count > 0));
  if (blocks.found !== all.found) counts.push(["Found this run", blocks.found]);
  counts.push(["Stale this run", blocks.stale]);
  byId("counts").replaceChildren(...figures(counts.map(([name, count]) => [name, whole(count)])));
  const rows = blocks.recent.slice(0, SHOWN_BLOCKS).map((block) => blockRow(block, Date.parse(time)));
  byId("blocks").replaceChildren(...rows);
  byId("block-table").hidden = rows.length === 0;
  byId("no-blocks").hidden = rows.length > 0;
}

// Asking the node.

let lastAnswer = null;

function showStatus(status) {
  lastAnswer = new Date();
  document.title = `${status.state === "mining" ? rate(status.hashrate) : "Not mining"} · Quarry`;
  setText("about", `${status.quarry} · up ${elapsed(status.uptime_seconds)}`);
  for (const show of [showHealth, showRate, showOdds, showDevices, showBlocks]) show(status);
  byId("figures").hidden = false;
  byId("figures").classList.remove("outdated");
}

function showSilence() {
  const last = lastAnswer ? `These figures are from ${elapsed((Date.now() - lastAnswer) / 1000)} ago. ` : "";
  document.title = "No answer · Quarry";
  showState("The node is not answering", `${last}Still trying.`, "bad");
  byId("figures").classList.add("outdated");
}

async function poll() {
  const status = await fetch("status", { signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
  setTimeout(poll, POLL_MS);
  if (status) showStatus(status);
  else showSilence();
}

byId("chart").addEventListener("pointermove", showReading);
byId("chart").addEventListener("pointerleave", () => (byId("chart-cursor").hidden = true));
poll();
