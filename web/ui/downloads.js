// Hands the user files: pictures of a figure, and the points as CSV.

import { comparisonToCsv, marksToCsv } from '../model/csv.js';
import { buildScene } from '../model/scene.js';
import { drawingToPng, drawingToSvg } from '../plot/export.js';

/** @import { Shell } from './shell.js' */

const KEEP_URL_MS = 60_000;

/** @param {string} name @param {() => Blob | Promise<Blob>} make */
async function save(name, make) {
  const href = URL.createObjectURL(await make());
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_URL_MS);
}

/** @param {Shell} shell @param {import('../plot/figure.js').Figure} figure @param {string} name */
export function pictureDownloads(shell, figure, name) {
  /** @param {string} suffix @param {typeof drawingToPng} convert */
  const download = (suffix, convert) => () => {
    const { drawing, zoom } = figure;
    if (drawing) shell.attempt(save(`${name}.${suffix}`, () => convert(drawing, zoom ?? drawing.range)));
  };
  return { 'SVG figure': download('svg', drawingToSvg), 'PNG image': download('png', drawingToPng) };
}

/** Every point, also of a run that is plotted in bins. @param {Session} session */
async function allPointsAsCsv({ source, layers, settings }) {
  const whole = await Promise.all(layers.map(async (layer) => {
    const runs = layer.runs.map((run, i) => (run.binned ? source.points({ ...layer.queries[i], all: 1 }) : run));
    return { ...layer, runs: await Promise.all(runs) };
  }));
  return new Blob([marksToCsv(buildScene(whole, settings).marks)], { type: 'text/csv' });
}

/** Every change, also those that the table has no room for. @param {Session} session @param {Query} query */
async function allChangesAsCsv({ source }, query) {
  return new Blob([comparisonToCsv(await source.comparison({ ...query, all: 1 }))], { type: 'text/csv' });
}

/** Whichever table the page shows. @param {Shell} shell */
export function tableDownload(shell) {
  const { session } = shell;
  const { query } = session.compared;
  const download = () => (query ? save('comparison.csv', () => allChangesAsCsv(session, query)) : save('roofline.csv', () => allPointsAsCsv(session)));
  return { 'CSV table': () => void shell.attempt(download()) };
}
