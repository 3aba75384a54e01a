// Decides the fields that a roof's card leaves open, and what each of its lists may offer.

import { compareNames } from './format.js';

const KEYS = /** @type {const} */ (['isa', 'type', 'threads', 'frequency_hz']);
const USUAL_RATIO = '2:1';
const USUAL_OPERATIONS = ['fma', 'add'];

/**
 * @typedef {Pick<Verdict, (typeof KEYS)[number]>} Hint
 *
 * @typedef {object} RoofChoice
 * @property {BenchmarkSet} set
 * @property {string} ratio
 * @property {string[]} operations
 * @property {Card} chosen those of the card's choices that are valid
 * @property {Record<(typeof KEYS)[number] | 'ratio', (string | number)[]>} options
 */

/** @param {BenchmarkSet} set */
const peakOf = (set) => Math.max(...set.peaks.map(({ gflops }) => gflops));

/** @param {BenchmarkSet} set @param {Card} wanted */
const matches = (set, wanted) => KEYS.every((key) => [undefined, set[key]].includes(wanted[key]));

/** @param {(string | number)[]} values */
const sortedOnce = (values) =>
  [...new Set(values)].sort((a, b) => compareNames(String(a), String(b)));

/** Whether the verdict was given by the roof of that set. @param {Hint} verdict @param {BenchmarkSet} set */
export const isOfSet = (verdict, set) => KEYS.every((key) => verdict[key] === set[key]);

/** Earlier entries outweigh later ones, and more is better. @param {BenchmarkSet} set */
const merits = (set) => [Number(set.type === 'f64'), -set.threads, set.frequency_hz, peakOf(set)];

/** The roof that judged the run. With no such run, the highest of the fewest threads. @param {BenchmarkSet[]} sets @param {Hint} [hint] */
function bestOf(sets, hint) {
  return sets.find((set) => hint && isOfSet(hint, set)) ?? sets.reduce((best, set) => {
    const held = merits(best);
    const difference = merits(set).map((merit, i) => merit - held[i]).find(Boolean) ?? 0;
    return difference > 0 ? set : best;
  });
}

/** @param {BenchmarkSet} set @param {string[]} [wanted] */
function measuredOperations(set, wanted) {
  const measured = set.peaks.map(({ operation }) => operation);
  return measured.filter((operation) => wanted?.includes(operation) ?? true);
}

/**
 * @param {BenchmarkSet[]} benchmarks of one machine @param {Card} card
 * @param {Hint} [hint] the roof that the daemon judged the card's run by
 * @returns {RoofChoice | undefined} nothing if the machine has no complete roof
 */
export function chooseRoof(benchmarks, card, hint) {
  const sets = benchmarks.filter((set) => set.peaks.length && set.bandwidths.length);
  if (!sets.length) return undefined;

  /** @type {Card} */
  let chosen = {};
  for (const key of KEYS) {
    const wanted = { ...chosen, [key]: card[key] };
    if (card[key] !== undefined && sets.some((set) => matches(set, wanted))) chosen = wanted;
  }
  const set = bestOf(sets.filter((other) => matches(other, chosen)), hint);
  /** @param {(typeof KEYS)[number]} key @param {Card} others */
  const offered = (key, others) =>
    sortedOnce(sets.filter((s) => matches(s, { ...others, [key]: undefined })).map((s) => s[key]));

  const ratios = sortedOnce(set.bandwidths.map(({ ratio }) => ratio)).map(String);
  if (card.ratio && ratios.includes(card.ratio)) chosen.ratio = card.ratio;
  const operations = measuredOperations(set, card.operations ?? []);
  if (operations.length) chosen.operations = operations;
  const usual = measuredOperations(set, USUAL_OPERATIONS);
  return {
    set,
    chosen,
    ratio: chosen.ratio ?? (ratios.includes(USUAL_RATIO) ? USUAL_RATIO : ratios[0]),
    operations: chosen.operations ?? (usual.length ? usual : measuredOperations(set)),
    options: {
      isa: offered('isa', chosen),
      type: offered('type', chosen),
      threads: offered('threads', chosen),
      frequency_hz: offered('frequency_hz', set),
      ratio: ratios,
    },
  };
}
