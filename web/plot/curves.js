// The drawings beside the roofline: a run's timeline, and memory sweeps.

import { binarySize, duration, machineName, number, setName, withUnit } from '../model/format.js';
import { octavesAround } from '../model/geometry.js';
import { LEVEL_DASHES } from './roofs.js';
import { colourOf, roofTint } from './theme.js';

/**
 * @import { Tint } from '../model/scene.js'
 * @import { Drawing, Frame, Target } from './chart.js'
 * @import { Pixel } from './pen.js'
 */

const DASHES = Object.values(LEVEL_DASHES);

/** @param {Frame} frame @param {TimelineSeries} series @param {string} colour @param {number[]} dash @returns {Target[]} */
function paintSteps({ pen, at, settings }, { name, steps }, colour, dash) {
  /** @type {Pixel[][]} */
  const stretches = [];
  steps.forEach(({ from_s, to_s, gflops }, i) => {
    const isAfterPause = i === 0 || from_s - steps[i - 1].to_s > (to_s - from_s) / 10;
    if (isAfterPause) stretches.push([]);
    stretches[stretches.length - 1].push(at(from_s, gflops), at(to_s, gflops));
  });
  for (const stretch of stretches) pen.line(stretch, { colour, dash, width: settings.line_width * 1.2 });
  return steps.map(({ from_s, to_s, gflops }) => {
    const centre = at((from_s + to_s) / 2, gflops);
    return {
      centre,
      radius: 3,
      tip: () => ({
        title: name,
        rows: [['Performance', withUnit(gflops, 'GFLOP/s')], ['From', duration(from_s)], ['To', duration(to_s)]],
      }),
    };
  });
}

/**
 * @param {Timeline} timeline @param {Map<string, Tint>} tints of the regions that the roofline colours
 * @param {Theme} theme @param {Settings} settings @returns {Drawing}
 */
export function timelineDrawing({ series: parts, total }, tints, theme, settings) {
  const hasTints = parts.every(({ name }) => tints.has(name));
  const legend = parts.map(({ name }, index) => ({
    text: name,
    colour: colourOf(theme, (hasTints && tints.get(name)) || { palette: 'regions', index }),
    dash: DASHES[Math.floor(index / theme.regions.length) % DASHES.length],
  }));
  const whole = total && parts.length > 1 ? [total] : [];
  legend.push(...whole.map(({ name }) => ({ text: name, colour: theme.muted, dash: LEVEL_DASHES.DRAM })));
  const series = [...parts, ...whole];
  const steps = series.flatMap((one) => one.steps);
  /** @param {'to_s' | 'gflops'} field */
  const most = (field) => steps.reduce((largest, step) => Math.max(largest, step[field]), 0) || 1;
  return {
    x: { title: 'Time (s)', isLinear: true },
    y: { title: 'GFLOP/s', isLinear: true },
    range: [0, most('to_s'), 0, most('gflops') * 1.15],
    legend,
    paint: (frame) => series.flatMap((one, i) => paintSteps(frame, one, legend[i].colour, legend[i].dash)),
    theme,
    settings,
  };
}

/**
 * The sweeps of each card's machine: those of its roof if there are any, else all that it has.
 * @param {Layer[]} layers
 */
export function sweepsOf(layers) {
  return layers.flatMap(({ card, machine, choice }, layer) => {
    const sets = choice?.set.sweeps.length ? [choice.set] : machine.benchmarks;
    return card.hidden ? [] : sets.flatMap((set) => set.sweeps.map((sweep) => ({ ...sweep, set, layer, machine })));
  }).filter((sweep, i, all) => all.findIndex(({ points }) => points === sweep.points) === i);
}

/** @param {ReturnType<typeof sweepsOf>} sweeps @param {Theme} theme @param {Settings} settings @returns {Drawing} */
export function sweepDrawing(sweeps, theme, settings) {
  const unit = settings.normalize_by_threads ? 'GB/s per thread' : 'GB/s';
  const curves = sweeps.map(({ set, ratio, points, layer, machine }, i) => ({
    text: `${machineName(machine.name)} (${setName(set)}, ${ratio})`,
    colour: colourOf(theme, roofTint(layer)),
    dash: DASHES[sweeps.slice(0, i).filter((other) => other.layer === layer).length % DASHES.length],
    points: points.map((point) => ({ ...point, gbps: point.gbps / (settings.normalize_by_threads ? set.threads : 1) })),
  }));
  const all = curves.flatMap(({ points }) => points);
  const [left, right] = octavesAround(all.map((point) => point.bytes_per_thread));
  const [bottom, top] = octavesAround(all.map((point) => point.gbps));
  return {
    x: { title: 'Data per thread', format: binarySize },
    y: { title: unit },
    range: [left, right, bottom, top],
    legend: curves,
    paint: ({ pen, at }) =>
      curves.flatMap(({ text, colour, dash, points }) => {
        const centres = points.map((point) => at(point.bytes_per_thread, point.gbps));
        pen.line(centres, { colour, dash, width: settings.line_width });
        return points.map((point, i) => {
          pen.marker(centres[i], 2, { fill: colour });
          /** @type {[string, string][]} */
          const rows = [['Data per thread', binarySize(point.bytes_per_thread)], ['Fits in', point.level]];
          return { centre: centres[i], radius: 2, tip: () => ({ title: `${number(point.gbps)} ${unit}`, subtitle: text, rows }) };
        });
      }),
    theme,
    settings,
  };
}
