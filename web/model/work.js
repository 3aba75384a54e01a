// What a roofline sets against the bytes: FLOPs, or instructions for code that does next to none.

/** @typedef {typeof WORKS.flops} Work */

export const WORKS = {
  flops: { name: 'flops', plural: 'FLOPs', each: 'FLOP', intensity: 'FLOP/B', rate: 'GFLOP/s', axis: 'Arithmetic intensity (FLOP/byte)' },
  instructions: {
    name: 'instructions', plural: 'instructions', each: 'instr', intensity: 'instr/B', rate: 'Ginstr/s', axis: 'Instruction intensity (instructions/byte)',
  },
};

/** Bins are chosen by where their FLOPs put them. @param {Layer[]} layers */
export function hasInstructions(layers) {
  const runs = layers.flatMap((layer) => layer.runs);
  return !runs.some(({ binned }) => binned) && runs.some(({ points }) => points.some(({ instructions }) => instructions));
}

/** That of the first run, as in carm report. @param {Layer[]} layers */
export const usualWork = (layers) => (layers[0]?.runs[0]?.roofline === 'instructions' ? WORKS.instructions : WORKS.flops);

/** @param {Layer[]} layers @param {string} [wanted] the name of one */
export function chooseWork(layers, wanted) {
  if (!hasInstructions(layers)) return WORKS.flops;
  return Object.values(WORKS).find(({ name }) => name === wanted) ?? usualWork(layers);
}

/** The point with the numbers of its instructions in the fields that the plot and the table read. @param {Point} point @returns {Point} */
export function pointByInstructions(point) {
  const { count, per_byte, giga_per_second, verdict } = point.instructions ?? {};
  const ranges = { flops_range: undefined, intensity_range: undefined, gflops_range: undefined };
  return { ...point, ...ranges, flops: count, intensity: per_byte, gflops: giga_per_second, verdict, roofless_type: undefined };
}

/** The same for its points, and with the instruction rate as its roof's only peak. @param {Layer} layer @returns {Layer} */
export function layerByInstructions(layer) {
  const runs = layer.runs.map((run) => ({ ...run, points: run.points.map(pointByInstructions) }));
  const { choice } = layer;
  if (!choice?.set.giga_instructions) return { ...layer, runs, choice: undefined };
  const peak = { name: 'instructions', operation: 'instructions', title: 'Instructions', gflops: choice.set.giga_instructions };
  return { ...layer, runs, choice: { ...choice, operations: [peak.operation], set: { ...choice.set, peaks: [peak], mixed: [] } } };
}
