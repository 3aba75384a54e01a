// The dashboard's main page, with what to fix in the place of its choice of roofs and runs.

import { counted } from '../model/format.js';
import { h, part, render } from '../ui/dom.js';
import { findingsCard, firstStepsOf, savingOf, stepList, titlesFor } from '../ui/findings.js';
import { parallelTimeCards } from '../ui/parallel-time.js';
import { RooflinePage } from '../ui/roofline-page.js';

/** @import { Mark, Scene } from '../model/scene.js' */

export class ReportPage extends RooflinePage {
  /** @override */
  title = 'Report';
  /** @type {string | undefined} */
  #selectedKey;

  /** @param {import('../ui/shell.js').Shell} shell @param {import('./stored-source.js').StoredSource} source */
  constructor(shell, source) {
    super(shell);
    this.source = source;
    part(this.element, '.roofline-page').append(this.findings.host);
    this.code.whyWithheld = 'This report was made without the source.';
  }

  /** @override @param {Scene} scene @param {Mark} [selected] */
  showFindings({ marks, series }, selected) {
    const { session, findings: { host } } = this;
    const analysis = this.source.analysis(series[0]?.data.aggregation);
    const byIndex = new Map(marks.map((mark) => [mark.point.index, mark]));
    /** @param {Point} [point] */
    const select = (point) => session.changeView({ selected: point && byIndex.get(point.index)?.key });
    const titleOf = titlesFor(analysis.points);
    const cards = analysis.points.flatMap((ranked, rank) => {
      const point = byIndex.get(ranked.index)?.point ?? ranked;
      const isSelected = point === selected?.point;
      return rank >= this.source.data.top && !isSelected ? [] : findingsCard(point, {
        title: titleOf(point),
        findings: point.findings,
        meanings: session.about.quality,
        place: rank + 1,
        saving: savingOf(point),
        isSelected,
        hasBars: true,
        onToggle: () => select(isSelected ? undefined : point),
        onOpen: (panel) => session.changeView({ selected: byIndex.get(point.index)?.key, panel }),
      });
    });
    const steps = firstStepsOf(analysis);
    render(host, [
      steps.length > 0 && [h('header', {}, h('h2', {}, 'What to fix first')), stepList(steps, titleOf, select)],
      h('header', {}, h('h2', {}, 'Each point')),
      h('p', { class: 'muted' }, 'By the time that its best remedy, or else reaching its roof, could save.'),
      cards,
      cards.length < analysis.points.length &&
        h('p', { class: 'muted' }, `${counted(analysis.points.length - cards.length, 'more point')}; select one to see its advice.`),
      parallelTimeCards(analysis),
    ]);
    if (selected?.key !== this.#selectedKey) host.querySelector('.advice.selected')?.scrollIntoView({ block: 'nearest' });
    this.#selectedKey = selected?.key;
  }
}
