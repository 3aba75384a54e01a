// What the tooltips of the roofline say.

import * as format from '../model/format.js';

/** @import { Mark, Peak, Roof, Slope } from '../model/scene.js' */
/** @import { Tip } from './chart.js' */

const [TITLE_LENGTH, NAME_LENGTH] = [240, 60];

/** @param {Verdict} verdict */
export function verdictBasis({ isa, type, threads, scaled }) {
  const roof = `the roof of ${isa}, ${format.counted(threads, 'thread')}, ${type}`;
  return scaled ? `${roof}, scaled to the point's threads` : roof;
}

/** @param {Mark} mark @param {string} unit @param {Record<string, string>} meanings of quality words @returns {Tip} */
export function markTip({ name, point, series, y, isPlotted, threadsDiffer }, unit, meanings) {
  const { work } = series;
  const estimate = point.residency_from_windows ? 'an estimated ' : '';
  /** @type {[string, string | false | undefined][]} */
  const rows = [
    ['Intensity', format.withUnit(point.intensity ?? point.intensity_range, work.intensity)],
    ['Performance', format.withUnit(point.gflops ?? point.gflops_range, work.rate)],
    ['Plotted at', isPlotted && y !== point.gflops && format.withUnit(y, unit)],
    ['Bandwidth', format.withUnit(point.gbps ?? point.gbps_range, 'GB/s')],
    ['Duration', format.duration(point.seconds)],
    ...format.timeParts(point).map((text) => /** @type {[string, string]} */ (['', text])),
    ['Added by carm', point.overhead_estimate_seconds !== undefined && `about ${format.duration(point.overhead_estimate_seconds)}`],
    ['Work', `${format.amount(point.flops ?? point.flops_range, work.each)}, ${format.amount(point.bytes ?? point.bytes_range, 'B')}`],
    ['Ranks, threads', `${format.count(point.ranks)}, ${format.count(point.threads)}`],
    point.samples ? ['Samples', format.count(point.samples)] : ['Calls', format.count(point.calls)],
    ['Source', format.sourceName(point.source)],
    ...format.mixParts(point.mix).map((text, i) => /** @type {[string, string]} */ ([i ? '' : 'Mix', text])),
    ...Object.entries(point.residency ?? {}).map(
      ([bucket, share]) => /** @type {[string, string]} */ ([`From ${format.bucketName(bucket)}`, estimate + format.percent(share)]),
    ),
    ['Cache-line use', point.line_utilization !== undefined && format.percent(point.line_utilization)],
    ['Limit', format.limitOf(point)],
    ['Headroom', point.verdict && format.times(point.verdict.headroom) + (point.verdict.scaled ? ' (roof scaled)' : '')],
    ['Stands for', !!point.stands_for && format.counted(point.stands_for, 'point')],
  ];
  const warnings = point.quality.map((word) => `${word}: ${meanings[word]}`);
  if (point.verdict?.remark) warnings.unshift(point.verdict.remark);
  if (point.verdict?.doubt) warnings.unshift(point.verdict.doubt);
  if (point.roofless_type) warnings.unshift(`Most of its FLOPs are ${point.roofless_type}, and there is no roof of that type.`);
  if (threadsDiffer) {
    const own = format.counted(point.busy_threads ?? 0, 'thread');
    warnings.unshift(`It ran on ${own} at a time, and the roof on ${series.roof?.threads}.`);
  }
  const known = /** @type {[string, string][]} */ (rows.filter(([, value]) => value));
  return { title: format.shortenInside(name, TITLE_LENGTH), subtitle: series.title, rows: known, warnings };
}

/** @param {Roof} roof @param {Peak} peak @param {Slope} slope @param {string} unit @returns {Tip} */
export function ridgeTip(roof, peak, slope, unit) {
  return {
    title: `Ridge of ${slope.name} and ${peak.name}`,
    subtitle: roof.title,
    rows: [
      ['Intensity', format.withUnit(peak.gflops / slope.gbps, roof.work.intensity)],
      ['Performance', format.withUnit(peak.gflops, unit)],
      ['Bandwidth', format.withUnit(slope.gbps, unit.replace(roof.work.rate, 'GB/s'))],
    ],
  };
}

/** @param {Roof} roof @param {MixedSeries} series @param {MixedSeries['points'][0]} point @param {string} unit @returns {Tip} */
export function mixedTip(roof, series, point, unit) {
  return {
    title: `Mixed benchmark: ${series.title}, ${series.level}`,
    subtitle: roof.title,
    rows: [
      ['Intensity', format.withUnit(point.intensity, 'FLOP/B')],
      ['Performance', format.withUnit(point.gflops, unit)],
    ],
    ending: point.name,
  };
}

/** @param {import('../model/geometry.js').GuideStop} stop @param {Pick<Mark, 'shortName'>} mark @param {string} unit @returns {Tip} */
export function guideTip({ roof, name, gflops, ratio, verdict, drawnGflops }, mark, unit) {
  const offLine = `The line is at ${format.withUnit(drawnGflops, unit)}. The headroom also allows for the point’s threads, ` +
    'the levels that served its bytes, and its time that was not work.';
  return {
    title: format.withUnit(gflops, unit),
    subtitle: verdict ? `Its headroom, by ${verdictBasis(verdict)}` : roof?.title,
    rows: [],
    warnings: drawnGflops ? [offLine] : [],
    ending: `${format.times(ratio)} ${format.shortenInside(mark.shortName, NAME_LENGTH)} @${name}`,
  };
}
