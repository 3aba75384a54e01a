// What the roofline page says besides its data: how to get some, how to use it, and what is amiss.

import { count, counted, machineName, runName } from '../model/format.js';
import { strayMarks } from '../model/geometry.js';
import { WORKS } from '../model/work.js';
import { h } from './dom.js';

/** @import { Shell } from './shell.js' */

/** @param {Shell} shell */
export function gettingStarted(shell) {
  /** @param {string} title @param {string} text @param {string} command @param {string} page */
  const step = (title, text, command, page) =>
    h('li', { class: 'card' }, h('h3', {}, title), h('p', { class: 'muted' }, text), h('pre', {}, command),
      h('a', { class: 'button', ...shell.linkTo(page) }, `Open the ${page} page`));
  return [
    h('img', { src: 'icon.svg', alt: '' }),
    h('h1', {}, 'No results yet'),
    h('p', { class: 'muted' }, 'Whatever is stored in ', h('code', {}, shell.session.about.results_dir), ' appears here by itself.'),
    h('ol', {},
      step('1. Measure the roofs', 'The peaks of this machine’s cores, caches and memory.', 'carm benchmark', 'benchmark'),
      step('2. Profile a program', 'Its points show here while it runs.', 'carm profile -- ./app', 'profile')),
    h('p', { class: 'muted' }, 'Or drop a results folder from another machine on this page.'),
  ];
}

/** @param {Shell} shell */
export function welcome(shell) {
  const onclick = () => shell.changeSettings({ show_welcome_panel: false });
  return shell.session.settings.show_welcome_panel && h('section', { class: 'card welcome' },
    h('h3', {}, 'Reading the roofline'),
    h('p', {}, 'Slopes are the bandwidths of the memory levels, and flat lines the peaks of arithmetic. ',
      'The gap above a point is its headroom, and its size is its time.'),
    h('p', {}, 'Click a point for its findings, and to compare it with each roof. Drag or scroll to zoom, Shift-drag to pan, double-click to reset.'),
    h('button', { type: 'button', class: 'link', onclick }, 'Don’t show this again'));
}

/** @param {RunPoints} data @param {string} [wantedMode] */
function runNotes({ run, aggregation, raw_rows_error, rates_note, binned, points, total }, wantedMode) {
  return [
    run.incomplete && 'This run is incomplete: part of its work was not measured.',
    ...new Set(points.map(({ verdict }) => verdict?.doubt)),
    ...(run.warnings ?? []),
    rates_note,
    run.flaw && `In its record, ${run.flaw}.`,
    raw_rows_error && `Its raw rows cannot be read (${raw_rows_error}), so these are the stored points.`,
    wantedMode && wantedMode !== aggregation && `It has no raw rows for ${wantedMode}${run.live ? ' yet' : ''}, so its points are by ${aggregation}.`,
    binned && `${count(points.length)} marks stand for its ${count(total)} points, outliers included. Zoom in for more detail.`,
    total === 0 && (run.live ? 'Waiting for its first region.' : 'It has no points.'),
  ].filter(Boolean);
}

/** @param {Shell} shell @param {import('../model/scene.js').Scene} scene */
export function sceneNotes(shell, scene) {
  const { series, marks } = scene;
  const { session } = shell;
  const { layers, live, view, compared: { comparison, refusal } } = session;
  const unplotted = marks.filter(({ isPlotted, corners }) => !isPlotted && !corners).length;
  const strays = view.zoom ? 0 : strayMarks(scene).filter(({ key }) => key !== view.selected).length;
  const unseen = live.filter(({ id }) => !layers.some(({ runs }) => runs.some(({ run }) => run.id === id)));
  /** @param {Run} run */
  const watch = ({ id, machine = '' }) => session.changeView(session.showing(machine, id));
  return [
    unseen.map((run) => h('li', { class: 'news' },
      `${runName(run)} is running. `, h('button', { type: 'button', class: 'link', onclick: () => watch(run) }, 'Watch it'))),
    refusal && h('li', {}, `No comparison: ${refusal}.`),
    comparison?.warnings.map((warning) => h('li', {}, `Compare with care: ${warning}.`)),
    layers.filter(({ choice }) => !choice).map(({ machine }) => h('li', {},
      `${machineName(machine.name)} has no complete roof yet. Run `,
      h('a', shell.linkTo('benchmark'), 'carm benchmark'), ' on it.')),
    layers.filter(({ choice }) => choice && scene.work === WORKS.instructions && !choice.set.giga_instructions).map(({ machine }) => h('li', {},
      `${machineName(machine.name)} has no measured instruction rate. Run `,
      h('a', shell.linkTo('benchmark'), 'carm benchmark'), ' on it again.')),
    series.map((one) =>
      runNotes(one.data, view.aggregation)
        .map((note) => h('li', {}, series.length > 1 && h('b', {}, `${one.title}: `), note))),
    unplotted > 0 && h('li', { class: 'plain' }, `Not plotted, for lack of ${scene.work.plural}, bytes or time: ${counted(unplotted, 'point')} of the table.`),
    strays > 0 && h('li', { class: 'plain' }, `Far outside the plot: ${counted(strays, 'point')} with under 1% of the time, or next to no FLOPs. The table has all.`),
  ];
}
