// A point's findings as cards, for the dashboard and the HTML report. All of their words and numbers
// are the analysis's.

import { duration, gainText, percent, sourceName, timeNote, timeParts, times } from '../model/format.js';
import { shortenApart } from '../model/names.js';
import { verdictBasis } from '../plot/tips.js';
import { h } from './dom.js';
import { qualityTags } from './widgets.js';

const NAME_LENGTH = 80;
/** Of the measured time. A shorter bar could not be seen, and would explain nothing. */
const BAR_SHARE_LEAST = 0.01;

/** @type {Record<string, string>} */
const RESOURCES = {
  instructions: 'Instructions',
  arithmetic: 'Arithmetic',
  divider: 'Divider',
  l1: 'L1',
  chain: 'Dependency chain',
  latency: 'All latencies',
  l2: 'L2',
  l3: 'L3',
  dram: 'DRAM',
  strides: 'Strided misses',
  irregular: 'Irregular misses',
  branches: 'Branch misses',
  subnormals: 'Subnormals',
  sharing: 'Shared lines',
};

/** @param {Point} point */
const nameOf = (point) => point.short_name ?? point.name;

/** What to call each of a run's points. @param {Point[]} points @returns {(point: Point) => string} */
export function titlesFor(points) {
  const shorten = shortenApart(points.map(nameOf), NAME_LENGTH);
  return (point) => shorten(nameOf(point));
}

/** What its best remedy would save; where that is not known, what its roof would. @param {Point} point */
export const savingOf = (point) => point.gain_seconds ?? point.saving_seconds;

/** A browser would break a line after a flag's dashes. @param {string} text */
const withFlagsWhole = (text) => text.split(/(?<=[ (])(-[\w=-]+)/).map((piece, i) => (i % 2 ? h('code', {}, piece) : piece));

/** @param {Finding} finding */
export function findingNode(finding) {
  const gain = gainText(finding);
  return h('div', { class: 'finding' },
    h('h4', { class: 'cause' }, finding.title),
    h('p', { class: 'evidence' }, finding.evidence),
    h('p', { class: 'remedy' }, withFlagsWhole(finding.remedy)),
    gain && h('p', { class: 'gain' }, `Predicted gain: ${gain}.`));
}

/** @param {Point} point */
function resourceBars(point) {
  const { seconds, time_parts, resource_seconds = {} } = point;
  const needs = Object.entries(resource_seconds).filter(([, time]) => time >= BAR_SHARE_LEAST * (time_parts?.own ?? seconds ?? 0));
  if (!seconds || !needs.length) return false;
  const longest = Math.max(seconds, ...needs.map(([, time]) => time));
  /** @param {string} kind @param {string} title @param {number} time */
  const bar = (kind, title, time) => h('div', { class: kind },
    h('dt', {}, title),
    h('dd', {}, h('span', { class: 'bar' }, h('span', { style: { width: percent(time / longest) } })), duration(time)));
  const own = time_parts?.own ?? seconds;
  return h('div', { class: 'resources' },
    h('dl', {},
      bar('measured', 'Measured time', seconds),
      timeParts(point).length > 0 && bar('measured', 'Its own work', own)),
    h('p', { class: 'muted' }, 'Estimated, for each resource alone:'),
    h('dl', {}, needs.sort(([, a], [, b]) => b - a).map(([name, time]) => bar('estimated', RESOURCES[name] ?? name, time))));
}

/** What can be shown of a point beside its findings. @param {Point} point */
export const panelsOf = (point) => [
  ...(point.has_callers ? [{ name: 'callers', title: point.function === undefined ? 'Libraries' : 'Callers' }] : []),
  ...(point.has_listing ? [{ name: 'source', title: 'Source' }] : []),
];

/** @param {Point} point */
function limitText({ verdict, mostly }) {
  if (verdict) return `Limit: ${verdict.limit}, with ${times(verdict.headroom)} headroom, by ${verdictBasis(verdict)}`;
  return mostly ? `Limit: ${mostly}` : 'No roof judges it';
}

/**
 * @typedef {object} CardOptions
 * @property {string} title
 * @property {Finding[]} findings those of the point's to show
 * @property {Record<string, string>} meanings of the quality words
 * @property {number} [place] in a ranking, from 1
 * @property {number} [saving] in seconds
 * @property {boolean} [isSelected]
 * @property {boolean} [hasBars]
 * @property {() => void} onToggle selects the point, or lets go of it
 * @property {(panel: string) => void} [onOpen] shows one of its panels
 */

/** @param {Point} point @param {CardOptions} options */
export function findingsCard(point, { title, findings, meanings, place, saving, isSelected = false, hasBars, onToggle, onOpen }) {
  const { name, source, loop = source, seconds, share, quality, verdict } = point;
  const time = timeNote(point);
  return h('section', { class: isSelected ? 'card advice selected' : 'card advice' },
    h('button', { type: 'button', 'aria-pressed': isSelected, title: name, onclick: onToggle },
      place && h('span', { class: 'rank' }, place),
      h('b', {}, title),
      !!saving && h('span', { class: 'saving' }, `could save ${duration(saving)}`)),
    h('div', { class: 'facts muted' },
      h('p', {}, loop && [h('code', { title: loop }, sourceName(loop)), ' · '], duration(seconds), share !== undefined && `, ${percent(share)} of the run`),
      !!time && h('p', {}, `Time: ${time}`),
      h('p', { class: 'limit' }, limitText(point), verdict?.doubt && h('span', { class: 'tag caution', title: verdict.doubt }, 'doubtful roof'), qualityTags(quality, meanings))),
    onOpen && panelsOf(point).length > 0 && h('div', { class: 'panels' },
      panelsOf(point).map((panel) => h('button', { type: 'button', onclick: () => onOpen(panel.name) }, panel.title))),
    hasBars && resourceBars(point),
    findings.map(findingNode));
}

/** @typedef {{point: Point, finding: Finding, saving?: number}} Step */

/** @param {Step[]} steps @param {(point: Point) => string} titleOf @param {(point: Point) => void} select */
export const stepList = (steps, titleOf, select) => h('ol', { class: 'steps' }, steps.map(({ point, finding, saving }) => h('li', {},
  h('button', { type: 'button', class: 'link', title: point.name, onclick: () => select(point) }, titleOf(point)),
  h('p', {}, finding.title, !!saving && h('span', { class: 'muted' }, `; could save ${duration(saving)}`)))));

/** The steps whose points are there. @param {Pick<RunPoints, 'first_steps' | 'points'>} analysis @returns {Step[]} */
export function firstStepsOf({ first_steps, points }) {
  return first_steps.flatMap((step) => {
    const point = points.find(({ index }) => index === step.point);
    const finding = point?.findings[step.finding];
    return point && finding ? [{ point, finding, saving: finding.saving_seconds }] : [];
  });
}
