// The panel beside the roofline, which shows a run's timeline or the memory sweeps.

import { count, runName } from '../model/format.js';
import { sweepDrawing, sweepsOf, timelineDrawing } from '../plot/curves.js';
import { Figure } from '../plot/figure.js';
import { h, part, render } from './dom.js';
import { pictureDownloads } from './downloads.js';
import { downloadMenu, select } from './widgets.js';

const TIMELINE_CAPTIONS = {
  sampled: 'the FLOPs of each step over its length, so the area under a curve is its FLOPs',
  intervals: 'the rate of each interval',
  means: 'the mean from first work to last. A run that the dashboard watches has more detail',
  none: '',
};

/** One mean over the whole run says nothing that its point does not. @param {Timeline} timeline */
const hasCourse = ({ kind, series, ranks = [] }) =>
  ranks.length > 1 || series.filter(({ steps }) => steps.length).length > (kind === 'means' ? 1 : 0);

/** @param {Session} session @param {Timeline} timeline */
function rankChoice(session, { rank, ranks = [], rank_count = 0 }) {
  const options = [
    ['', 'All ranks, summed'],
    ['each', ranks.length < rank_count ? `Each of ${ranks.length} ranks, out of ${count(rank_count)}` : 'Each rank'],
    ...[...ranks].sort((a, b) => a.rank - b.rank).map((one) => [String(one.rank), `Rank ${one.rank} on ${one.host}`]),
  ];
  return ranks.length > 1 && select('Ranks', String(rank ?? ''), options, (next) => session.changeView({ rank: next || undefined }));
}

export class SideFigure {
  /** @type {unknown[]} */
  #drawnFrom = [];
  #frame = 0;

  /** @param {import('./shell.js').Shell} shell @param {HTMLElement} host */
  constructor(shell, host) {
    this.shell = shell;
    this.host = host;
    render(host, [h('header'), h('p', { class: 'caption muted' }), h('div', { class: 'figure' })]);
    this.figure = new Figure(part(host, '.figure'), 'Curves. N and P step through their values.');
  }

  /** @param {import('../model/scene.js').Scene} scene */
  #subjects({ marks }) {
    const { session: { course, layers, settings }, theme } = this.shell;
    const sweeps = sweepsOf(layers);
    const subjects = [];
    if (course && (course.run.live || hasCourse(course.timeline))) {
      const coloured = marks.filter(({ series }) => series.isMotley);
      subjects.push({
        name: 'timeline',
        title: 'Timeline',
        caption: `${runName(course.run)}: ${TIMELINE_CAPTIONS[course.timeline.kind]}.`,
        control: rankChoice(this.shell.session, course.timeline),
        draw: () => timelineDrawing(course.timeline, new Map(coloured.map(({ name, tint }) => [name, tint])), theme, settings),
      });
    }
    if (sweeps.length) {
      subjects.push({
        name: 'memory-sweep',
        title: 'Memory sweep',
        caption: 'Bandwidth against the size of the data.',
        draw: () => sweepDrawing(sweeps, theme, settings),
      });
    }
    return subjects;
  }

  /** @param {import('../model/scene.js').Scene} scene */
  show(scene) {
    const { session } = this.shell;
    const inputs = [scene, session.course];
    if (inputs.every((input, i) => input === this.#drawnFrom[i])) return;
    this.#drawnFrom = inputs;
    const subjects = this.#subjects(scene);
    const current = subjects.find(({ name }) => name === session.view.side) ?? subjects[0];
    this.host.hidden = !current;
    if (!current) return;
    render(part(this.host, 'header'), [
      h('div', { class: 'tabs' }, subjects.map(({ name, title }) => {
        const onclick = () => session.changeView({ side: name === subjects[0].name ? undefined : name });
        return h('button', { type: 'button', 'aria-pressed': name === current.name, onclick }, title);
      })),
      current.control,
      downloadMenu(`Export the ${current.title.toLowerCase()}`, pictureDownloads(this.shell, this.figure, current.name)),
    ]);
    render(part(this.host, '.caption'), current.caption);
    // The roofline gets its frame first.
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => setTimeout(() => this.figure.show(current.draw())));
  }
}
