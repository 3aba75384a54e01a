// The panel beside the roofline, which shows a run's timeline or the memory sweeps.

import { runName } from '../model/format.js';
import { sweepDrawing, sweepsOf, timelineDrawing } from '../plot/curves.js';
import { Figure } from '../plot/figure.js';
import { h, part, render } from './dom.js';
import { pictureDownloads } from './downloads.js';
import { downloadMenu } from './widgets.js';

const TIMELINE_CAPTIONS = {
  sampled: 'each region’s rate while it ran',
  intervals: 'the rate of each interval',
  means: 'each region’s mean, from its first call to its last. A run that the dashboard watches has more detail',
  none: '',
};

export class SideFigure {
  #chosen = '';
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
    if (course && (course.run.live || course.timeline.series.some(({ steps }) => steps.length))) {
      const coloured = marks.filter(({ series }) => series.isMotley);
      subjects.push({
        name: 'timeline',
        title: 'Timeline',
        caption: `${runName(course.run)}: ${TIMELINE_CAPTIONS[course.timeline.kind]}.`,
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
    const subjects = this.#subjects(scene);
    const current = subjects.find(({ name }) => name === this.#chosen) ?? subjects[0];
    this.host.hidden = !current;
    if (!current) return;
    render(part(this.host, 'header'), [
      h('div', { class: 'tabs' }, subjects.map(({ name, title }) => {
        const onclick = () => {
          this.#chosen = name;
          this.show(scene);
        };
        return h('button', { type: 'button', 'aria-pressed': name === current.name, onclick }, title);
      })),
      downloadMenu(`Export the ${current.title.toLowerCase()}`, pictureDownloads(this.shell, this.figure, current.name)),
    ]);
    render(part(this.host, '.caption'), current.caption);
    // The roofline gets its frame first.
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => setTimeout(() => this.figure.show(current.draw())));
  }
}
