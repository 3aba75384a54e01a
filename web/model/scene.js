// Turns layers into what the plot and the table show: roofs and marks, in the units of the axes.

import { machineName, runDate, runName, setName, sourceName } from './format.js';
import { isOfSet } from './roof-choice.js';
import { layerByInstructions, WORKS } from './work.js';

/** Up to this many points of a lone run get a colour each. */
const COLOURED_POINTS_MAX = 8;

/**
 * @typedef {import('./work.js').Work} Work
 * @typedef {{key: string, name: string, level: string, gbps: number, isExtra: boolean}} Slope
 * @typedef {{key: string, name: string, gflops: number}} Peak
 * @typedef {{palette: 'roofs' | 'regions', index: number}} Tint a colour of either theme
 *
 * @typedef {object} Roof
 * @property {number} layer
 * @property {string} title
 * @property {number} threads
 * @property {Work} work
 * @property {Slope[]} slopes from L1 outwards
 * @property {Peak[]} peaks the highest first
 * @property {MixedSeries[]} mixed
 *
 * @typedef {object} Series the points of one run, on one card
 * @property {number} layer
 * @property {string} title
 * @property {string} machine
 * @property {RunPoints} data
 * @property {Work} work that its points’ FLOPs stand for
 * @property {number} symbol
 * @property {Tint} tint
 * @property {boolean} isMotley each of its points has a colour of its own
 * @property {Roof} [roof]
 *
 * @typedef {object} Mark
 * @property {string} key stays the same while a live run gains points
 * @property {string} name
 * @property {string} shortName for the plot and the table
 * @property {string} [loop] where it is, if it is a loop of that function
 * @property {Point} point
 * @property {Series} series
 * @property {Tint} tint
 * @property {number} x FLOP/B
 * @property {number} y GFLOP/s, per thread if the plot is normalized
 * @property {boolean} isPlotted as a point
 * @property {{x: number, y: number}[]} [corners] two opposite ones, if it is known only to lie in a box; x and y are then its middle
 * @property {boolean} threadsDiffer from the roof's, and the plot does not make up for it
 *
 * @typedef {{roofs: Roof[], series: Series[], marks: Mark[], work: Work, unit: string}} Scene
 */

/** @param {Layer} layer */
export function layerTitle({ machine, choice }) {
  return machineName(machine.name) + (choice ? ` (${setName(choice.set)})` : '');
}

/** The ceilings of `set` that verdicts name. @param {Layer} layer @param {BenchmarkSet} set */
function limitingCeilings({ runs }, set) {
  const verdicts = runs.flatMap(({ points }) => points).flatMap(({ verdict }) => (verdict && isOfSet(verdict, set) ? [verdict] : []));
  return new Set(verdicts.flatMap(({ ceiling }) => (ceiling ? [ceilingKey(ceiling)] : [])));
}

/** @param {{name: string, ratio?: string}} ceiling */
export const ceilingKey = ({ name, ratio = '' }) => `${name}/${ratio}`;

/**
 * Unless the user chose otherwise, a ceiling that a verdict names is drawn too.
 * @param {Layer} layer @param {number} index @param {Settings} settings @param {Work} work @returns {Roof | undefined}
 */
function roofOf(layer, index, settings, work) {
  if (!layer.choice) return undefined;
  const { set, ratio, operations, chosen } = layer.choice;
  const divisor = settings.normalize_by_threads ? set.threads : 1;
  const limiting = limitingCeilings(layer, set);
  const mixed = settings.show_mixed_benchmarks ? set.mixed.filter((s) => s.ratio === ratio) : [];
  return {
    layer: index,
    title: layerTitle(layer),
    threads: set.threads,
    work,
    slopes: set.bandwidths
      .filter((b) => b.ratio === ratio || (!chosen.ratio && limiting.has(ceilingKey(b))))
      .map((b) => ({ key: ceilingKey(b), name: b.name, level: b.level, gbps: b.gbps / divisor, isExtra: b.ratio !== ratio })),
    peaks: set.peaks
      .filter((p) => operations.includes(p.operation) || (!chosen.operations && limiting.has(ceilingKey(p))))
      .map((p) => ({ key: ceilingKey(p), name: p.title, gflops: p.gflops / divisor }))
      .sort((a, b) => b.gflops - a.gflops),
    mixed: mixed.map((series) => ({
      ...series,
      points: series.points.map((point) => ({ ...point, gflops: point.gflops / divisor })),
    })),
  };
}

/** @param {Point} point @param {number} divisor of its rate */
function cornersOf({ intensity_range, gflops_range, gflops = NaN }, divisor) {
  const corners = intensity_range?.map((x, end) => ({ x, y: (gflops_range?.[end] ?? gflops) / divisor }));
  return corners?.every(({ x, y }) => x > 0 && y > 0) ? corners : undefined;
}

/** What a mark's key names. @param {string} key */
export function readMarkKey(key) {
  const [layer, run, , ...label] = key.split(':');
  return { layer: Number(layer), run, label: label.join(':') };
}

/** @param {Series} series @param {Settings} settings @returns {Mark[]} */
function marksOf(series, { normalize_by_threads }) {
  const { run, points, binned, aggregation } = series.data;
  /** @type {Map<string, number>} */
  const repeats = new Map();
  return points.map((point) => {
    const repeat = repeats.get(point.label) ?? 0;
    repeats.set(point.label, repeat + 1);
    // Among other runs' points, the application's name says more than "(whole run)".
    const name = aggregation === 'global' || point.label === run.name ? point.label : point.name;
    const threads = point.busy_threads;
    const divisor = normalize_by_threads ? threads || NaN : 1;
    const corners = cornersOf(point, divisor);
    const x = corners ? Math.sqrt(corners[0].x * corners[1].x) : point.intensity ?? NaN;
    const y = corners ? Math.sqrt(corners[0].y * corners[1].y) : (point.gflops ?? NaN) / divisor;
    return {
      key: `${series.layer}:${run.id}:${binned ? point.index : repeat}:${point.label}`,
      name,
      shortName: point.short_name ?? name,
      loop: sourceName(point.loop),
      point,
      series,
      tint: series.isMotley ? { palette: 'regions', index: point.index } : series.tint,
      x,
      y,
      isPlotted: !corners && x > 0 && y > 0,
      corners,
      threadsDiffer: !normalize_by_threads && !!threads && !!series.roof && (point.usable_cores ?? threads) !== series.roof.threads && threads !== series.roof.threads,
    };
  });
}

/** @param {Layer[]} loaded @param {Settings} settings @param {Work} [work] @returns {Scene} */
export function buildScene(loaded, settings, work = WORKS.flops) {
  const layers = work === WORKS.instructions ? loaded.map(layerByInstructions) : loaded;
  /** @type {Scene} */
  const scene = {
    roofs: [],
    series: [],
    marks: [],
    work,
    unit: settings.normalize_by_threads ? `${work.rate} per thread` : work.rate,
  };
  const isAlone = layers.length === 1 && layers[0].runs.length === 1;
  let symbol = 0;
  layers.forEach((layer, index) => {
    const roof = roofOf(layer, index, settings, work);
    const firstSymbol = symbol;
    symbol += layer.runs.length;
    if (layer.card.hidden) return;
    if (roof) scene.roofs.push(roof);
    layer.runs.forEach((data, i) => {
      scene.series.push({
        layer: index,
        title: `${runName(data.run)} — ${runDate(data.run)}`,
        machine: layer.machine.name,
        data,
        work,
        symbol: firstSymbol + i,
        tint: layers.length === 1 ? { palette: 'regions', index: i } : { palette: 'roofs', index },
        isMotley: isAlone && data.total > 1 && data.total <= COLOURED_POINTS_MAX,
        roof,
      });
    });
  });
  scene.marks = scene.series.flatMap((series) => marksOf(series, settings));
  return scene;
}
