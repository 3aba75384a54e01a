// Numbers and names as people read them. What is not known reads "n/a".

export const MISSING = 'n/a';

/** Three significant digits, or all those before the point. @param {number | NumberRange} [value] @returns {string} */
export function number(value) {
  if (Array.isArray(value)) return value.map(number).join('–');
  if (value === undefined || !Number.isFinite(value)) return MISSING;
  if (value === 0) return '0';
  if (Math.abs(value) >= 99.95) return count(Math.round(value));
  return Math.abs(value) < 1e-4 ? value.toExponential(2) : value.toPrecision(3);
}

/** @param {number | NumberRange | undefined} value @param {string} unit */
export const withUnit = (value, unit) => (value === undefined ? MISSING : `${number(value)} ${unit}`);

/** Not by Intl, whose first use takes tens of milliseconds. @param {number} [value] */
export const count = (value) => value?.toString().replace(/(?<=^\d+)(?=(\d{3})+$)/g, ',') ?? MISSING;

/** @param {number} value @param {string} noun */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

/** @param {number} [share] */
export const percent = (share) => (share === undefined ? MISSING : `${(share * 100).toFixed(1)}%`);

/** With its sign. @param {number} [share] */
export const growth = (share) => percent(share).replace(/^(?=\d)/, '+').replace('-', '−').replace(/^.0\.0%/, '0.0%');

/** @param {number} [ratio] */
export const times = (ratio) => (ratio === undefined ? MISSING : `${number(ratio)}×`);

/** A prediction has no third digit. @param {number} ratio */
export const roughTimes = (ratio) => `about ${Number(ratio.toPrecision(2))}×`;

/** A smaller gain is within the error of a prediction. */
const SPEEDUP_LEAST = 1.05;

/** What its remedy is predicted to gain; empty if that is nothing or not known. @param {Finding} finding */
export function gainText({ is_predicted, speedup, saving_seconds, is_at_limit }) {
  if (!is_predicted || speedup < SPEEDUP_LEAST) return '';
  const saving = saving_seconds ? `, or ${duration(saving_seconds)} of the run` : '';
  return `${roughTimes(speedup)}${saving}${is_at_limit ? ', if it can do less work' : ''}`;
}

/** @param {number} [seconds] */
export function duration(seconds) {
  if (seconds === undefined || seconds === 0 || seconds >= 0.9995) return withUnit(seconds, 's');
  return seconds >= 0.9995e-3 ? withUnit(seconds * 1e3, 'ms') : withUnit(seconds * 1e6, 'µs');
}

/** With a decimal prefix. @param {number | NumberRange | undefined} value @param {string} unit @returns {string} */
export function amount(value, unit) {
  if (value === undefined) return MISSING;
  if (Array.isArray(value)) return value.map((end) => amount(end, unit)).join('–');
  const power = Math.min(Math.max(Math.floor(Math.log10(value / 0.9995) / 3), 0), 6);
  return withUnit(value / 1000 ** power, ['', 'k', 'M', 'G', 'T', 'P', 'E'][power] + unit);
}

/** @param {number} bytes */
export function binarySize(bytes) {
  const power = Math.min(Math.max(Math.floor(Math.log2(bytes) / 10), 0), 4);
  return `${Number((bytes / 1024 ** power).toPrecision(4))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** @param {string} text @param {number} length */
export function shorten(text, length) {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : text;
}

/** Keeps both ends, as a C++ name says most at its end. @param {string} text @param {number} length */
export function shortenInside(text, length) {
  const characters = [...text];
  const tail = Math.floor(length / 2);
  return characters.length > length ? `${characters.slice(0, length - tail - 1).join('')}…${characters.slice(-tail).join('')}` : text;
}

/** @type {Record<string, string>[]} */
const MIX_GROUPS = [
  { f64: 'f64', f32: 'f32' },
  { scalar: 'scalar', vector_128: '128-bit', vector_256: '256-bit', vector_512: '512-bit' },
  { fma: 'FMA' },
  { loads: 'loads', stores: 'stores' },
];

/** A text for each of precision, width, FMA and accesses that is known. @param {Record<string, number>} [mix] */
export function mixParts(mix = {}) {
  return MIX_GROUPS.map((titles) => Object.keys(titles)
    .filter((part) => mix[part] >= 0.005)
    .sort((a, b) => mix[b] - mix[a])
    .map((part) => `${Math.round(mix[part] * 100)}% ${titles[part]}`)
    .join(', ')).filter(Boolean);
}

/** @type {Record<string, string>} */
const TIME_PARTS = { own: 'own work', kernel: 'in the kernel', off_cpu: 'off the CPU', waiting: 'waiting', unknown: 'unknown' };
/** Of a point's time. Every program spends a little in the kernel, and is preempted now and then. */
const NOTABLE_TIME_SHARE = 0.05;

/**
 * A text for each part of a point's time, the largest first; none if nearly all of it was work.
 * @param {Pick<Point, 'seconds' | 'time_parts'>} point
 */
export function timeParts({ seconds = 0, time_parts: parts = {} }) {
  const { kernel = 0, off_cpu = 0, waiting = 0 } = parts;
  if (!(seconds > 0) || kernel + off_cpu + waiting < NOTABLE_TIME_SHARE * seconds) return [];
  return Object.keys(TIME_PARTS)
    .filter((part) => parts[part] >= 0.005 * seconds)
    .sort((a, b) => parts[b] - parts[a])
    .map((part) => `${Math.round((100 * parts[part]) / seconds)}% ${TIME_PARTS[part]}`);
}

/** Those parts and carm's own overhead, as far as they matter; else empty. @param {Point} point */
export function timeNote(point) {
  const overhead = point.overhead_estimate_seconds;
  const added = overhead !== undefined && `measuring added an estimated ${duration(overhead)}`;
  return [timeParts(point).join(', '), added].filter(Boolean).join('; ');
}

/** Time that was mostly not work is a limit even where no roof can judge. @param {Point} point */
export const limitOf = (point) => point.verdict?.limit ?? point.mostly;

/** The words of either side. @param {Change} change */
export const qualityOfChange = (change) => [...new Set([change.base, change.new].flatMap((side) => side?.quality ?? []))];

/** FILE:LINE without the folders. @param {string} [source] */
export const sourceName = (source) => source?.split('/').pop();

/** Without the hash that ends a folder's name. @param {string} name */
export const machineName = (name) => name.replace(/(?<=.)_[0-9a-f]{8}$/, '');

/** @param {BenchmarkSet} set */
export const setName = ({ isa, threads, type }) => `${isa}, ${counted(threads, 'thread')}, ${type}`;

/** @param {Run} run */
export const runName = (run) => run.name || run.command || 'unnamed';

/** @param {Run} run */
export const runDate = (run) => run.date.replace('T', ' ');

/** "l3plus" is "L3+DRAM". @param {string} bucket */
export const bucketName = (bucket) => bucket.replace('plus', '+dram').toUpperCase();

/** @param {Problem} problem */
export const problemText = ({ file, line, message }) => `${file}${line ? `:${line}` : ''}: ${message}`;

/** @param {string} name */
const sortKey = (name) => name.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(20, '0'));

/** Puts rank9 before rank10. @param {string} first @param {string} second */
export function compareNames(first, second) {
  const [a, b] = [sortKey(first), sortKey(second)];
  return Number(a > b) - Number(a < b);
}
