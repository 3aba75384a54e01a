// The panel beside the roofline: what to fix first, or all that is known of the selected point.

import { runName } from '../model/format.js';
import { h, render } from './dom.js';
import { findingsCard, firstStepsOf, savingOf, stepList, titlesFor } from './findings.js';
import { parallelTimeCards } from './parallel-time.js';

/** @import { Mark, Scene, Series } from '../model/scene.js' */

const LEADERS_MAX = 3;

/** The top of carm report's ranking, each with its main finding. @param {Point[]} points */
function leadersOf(points) {
  return points
    .map((point) => ({ point, finding: point.findings[0], saving: savingOf(point) ?? 0 }))
    .filter(({ finding, saving }) => finding && saving > 0)
    .sort((a, b) => b.saving - a.saving)
    .slice(0, LEADERS_MAX);
}

/** @param {RunPoints} data @param {boolean} hasLeaders */
function whyNoSteps({ points, run }, hasLeaders) {
  if (hasLeaders) return 'No remedy has a large predicted gain. These points could save most, by a remedy or by reaching their roofs.';
  if (!points.length) return run.live ? 'The findings come with its first points.' : 'It has no points.';
  if (!points.some(({ verdict }) => verdict)) return 'No roof judges its points, so there is no gain to predict.';
  return 'No point has time to save. Select one to see what limits it.';
}

export class FindingsPanel {
  /** What it showed last; anything else is read from its top. @type {string | undefined} */
  #subject;

  /** @param {Session} session @param {HTMLElement} host */
  constructor(session, host) {
    this.session = session;
    this.host = host;
  }

  /** @param {Scene} scene @param {Mark} [selected] */
  show(scene, selected) {
    const newId = this.session.compared.comparison?.new.id;
    const series = scene.series.find(({ data }) => data.run.id === newId) ?? scene.series[0];
    this.host.hidden = !series;
    if (!series) return;
    render(this.host, selected ? this.#pointNodes(selected) : this.#stepNodes(scene, series));
    const subject = selected?.key ?? series.data.run.id;
    if (this.#subject && subject !== this.#subject) this.host.scrollTo(0, 0);
    this.#subject = subject;
  }

  /** The button that was pressed goes, so the panel keeps the keyboard's place. @param {string} [selected] */
  #select(selected) {
    this.host.focus({ preventScroll: true });
    this.session.changeView({ selected });
  }

  /** @param {Scene} scene @param {Series} series */
  #stepNodes(scene, series) {
    const { data } = series;
    const meanings = this.session.about.quality;
    const firstSteps = firstStepsOf(data);
    const steps = firstSteps.length ? firstSteps : leadersOf(data.points);
    const titleOf = titlesFor(data.points);
    /** @param {Point} point */
    const select = (point) => this.#select(scene.marks.find((mark) => mark.series === series && mark.point === point)?.key);
    return [
      h('header', {}, h('h2', {}, 'What to fix first')),
      scene.series.length > 1 && h('p', { class: 'muted' }, `In ${series.title}.`),
      !firstSteps.length && h('p', { class: 'muted' }, whyNoSteps(data, steps.length > 0)),
      // The cards are long, so that only the first is in sight.
      steps.length > 1 && stepList(steps, titleOf, select),
      steps.map(({ point, finding }, i) =>
        findingsCard(point, { title: titleOf(point), findings: [finding], meanings, place: i + 1, onToggle: () => select(point) })),
      parallelTimeCards(data),
    ];
  }

  /** @param {Mark} mark */
  #pointNodes({ point, series }) {
    const onclick = () => this.#select(undefined);
    const title = titlesFor(series.data.points)(point);
    const meanings = this.session.about.quality;
    /** @param {string} panel */
    const onOpen = (panel) => this.session.changeView({ panel });
    return [
      h('header', {},
        h('h2', {}, 'Selected point'),
        h('button', { type: 'button', class: 'link', title: `Back to the first steps for ${runName(series.data.run)}`, onclick }, 'What to fix first')),
      findingsCard(point, { title, findings: point.findings, meanings, isSelected: true, hasBars: true, onToggle: onclick, onOpen }),
    ];
  }
}
