// The dashboard's main page, with what to fix in the place of its choice of roofs and runs.

import { counted, duration, percent, timeNote, times } from '../model/format.js';
import { buildScene } from '../model/scene.js';
import { h, part, render } from '../ui/dom.js';
import { RooflinePage } from '../ui/roofline-page.js';

/** A browser would break a line after a flag's dashes. @param {string} text */
const withFlagsWhole = (text) => text.split(/(?<=[ (])(-[\w=-]+)/).map((piece, i) => (i % 2 ? h('code', {}, piece) : piece));

/** @param {Point} point */
function limitText({ verdict, mostly }) {
  if (verdict) return `Limit: ${verdict.limit}, with ${times(verdict.headroom)} headroom`;
  return mostly ? `Limit: ${mostly}` : 'No verdict';
}

export class ReportPage extends RooflinePage {
  /** @override */
  title = 'Report';
  #findings = Object.assign(document.createElement('aside'), { id: 'findings', ariaLabel: 'What to fix' });

  /** @param {import('../ui/shell.js').Shell} shell @param {import('./stored-source.js').StoredSource} source */
  constructor(shell, source) {
    super(shell);
    this.source = source;
    part(this.element, '.roofline-page').append(this.#findings);
  }

  /** @override */
  update() {
    super.update();
    const { layers, settings, view } = this.session;
    const { points } = this.source.analysis(layers[0]?.runs[0]?.aggregation);
    const keys = new Map(buildScene(layers, settings).marks.map(({ point, key }) => [point.index, key]));
    const cards = points.flatMap((point, rank) => {
      const key = keys.get(point.index);
      return rank < this.source.data.top || (key && key === view.selected) ? [this.#card(point, rank, key)] : [];
    });
    render(this.#findings, [
      h('h2', {}, 'What to fix'),
      h('p', { class: 'muted' }, 'By the time that reaching the roof would save.'),
      cards,
      cards.length < points.length &&
        h('p', { class: 'muted' }, `${counted(points.length - cards.length, 'more point')}; select one to see its advice.`),
    ]);
  }

  /** @param {RankedPoint} point @param {number} rank from 0 @param {string} [key] of its mark */
  #card(point, rank, key) {
    const { name, source, loop, seconds, share, saving_seconds, findings, quality, verdict } = point;
    const time = timeNote(point);
    const { session } = this;
    const isSelected = !!key && key === session.view.selected;
    const onclick = () => session.changeView({ selected: isSelected ? undefined : key });
    return h('section', { class: isSelected ? 'card advice selected' : 'card advice' },
      h('button', { type: 'button', 'aria-pressed': isSelected, title: 'Compare it with each roof', onclick },
        h('span', { class: 'rank' }, rank + 1),
        h('b', {}, name),
        verdict && h('span', { class: 'saving' }, `${duration(saving_seconds)} to save`)),
      h('p', { class: 'muted' },
        (loop ?? source) && [loop ?? source, h('br')],
        duration(seconds), share !== undefined && `, ${percent(share)} of the run`, h('br'),
        time && [`Time: ${time}`, h('br')],
        limitText(point),
        quality.map((word) => h('span', { class: 'tag caution', title: session.about.quality[word] }, word))),
      findings.map(({ title, evidence, remedy }) => h('div', { class: 'finding' },
        h('p', {}, h('b', { class: 'cause' }, title), ' ', evidence),
        h('p', { class: 'remedy' }, withFlagsWhole(remedy)))));
  }
}
