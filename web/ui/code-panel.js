// The panel beside the roofline that shows the selected point's callers or its source.

import { callersNodes } from './callers.js';
import { h, render } from './dom.js';
import { panelsOf, titlesFor } from './findings.js';
import { listingNodes } from './listing.js';

/** @import { Mark, Scene } from '../model/scene.js' */

export class CodePanel {
  whyWithheld = 'This read-only link does not show the source. The owner can allow that with carm gui --gui-share-source.';
  /** What it shows or waits for. @type {{key: string, answer?: any, error?: string} | undefined} */
  #asked;
  /** @type {[Scene, Mark, string] | undefined} */
  #shown;

  /** @param {Session} session @param {HTMLElement} host */
  constructor(session, host) {
    this.session = session;
    this.host = host;
  }

  /** @param {Scene} scene @param {Mark} [mark] that is selected */
  show(scene, mark) {
    const panel = mark && panelsOf(mark.point).find(({ name }) => name === this.session.view.panel)?.name;
    this.host.hidden = !panel;
    this.#shown = mark && panel ? [scene, mark, panel] : undefined;
    if (mark && panel) this.#ask(mark, panel);
    else this.#asked = undefined;
    this.#draw();
  }

  /** A listing can take a moment, in which the rest of the page must not wait. @param {Mark} mark @param {string} panel */
  #ask({ point, series: { layer, data } }, panel) {
    const { source, layers } = this.session;
    const ofRun = layers[layer].queries.find(({ run }) => run === data.run.id);
    const query = { ...ofRun, aggregation: data.aggregation, point: point.index };
    const key = JSON.stringify([panel, query, point.label]);
    if (key === this.#asked?.key) return;
    const asked = (this.#asked = { key });
    /** @param {object} outcome */
    const settle = (outcome) => {
      Object.assign(asked, outcome);
      if (asked !== this.#asked) return;
      this.#draw();
      this.#scrollToHotSpot();
    };
    (panel === 'source' ? source.listing(query) : source.callers(query))
      .then((answer) => settle({ answer }), (error) => settle({ error: error.message }));
  }

  /** scrollIntoView would also scroll a narrow page away from the plot. */
  #scrollToHotSpot() {
    const listing = this.host.querySelector('.listing');
    const row = listing?.querySelector('.loop.selected') ?? listing?.querySelector('.hottest');
    if (listing && row) listing.scrollBy(0, row.getBoundingClientRect().top - listing.getBoundingClientRect().top - listing.clientHeight / 2);
  }

  /** @param {Scene} scene @param {Mark} mark @param {string} panel */
  #body({ marks }, { point, series }, panel) {
    const { answer, error } = this.#asked ?? {};
    if (error) return h('p', { class: 'failure' }, `That cannot be shown: ${error}.`);
    if (!answer) return h('p', { class: 'muted' }, 'Loading…');
    if (panel === 'source') return listingNodes(answer, point, this.whyWithheld);
    return callersNodes(answer, (link) => {
      const found = marks.find((other) => other.series === series && other.point.function === link.function && other.point.module === link.module);
      return found && found.point.function !== point.function ? () => this.#change({ selected: found.key }) : undefined;
    });
  }

  /** The button that was pressed may go, so the panel keeps the keyboard's place. @param {Partial<View>} changes */
  #change(changes) {
    this.host.focus({ preventScroll: true });
    this.session.changeView(changes);
  }

  #draw() {
    if (!this.#shown) return render(this.host, []);
    const [scene, mark, panel] = this.#shown;
    const { point, series } = mark;
    const tabs = [{ name: undefined, title: 'Findings' }, ...panelsOf(point)];
    this.host.dataset.panel = panel;
    return render(this.host, [
      h('header', {},
        h('h2', { title: point.name }, titlesFor(series.data.points)(point)),
        h('div', { class: 'tabs' }, tabs.map(({ name, title }) =>
          h('button', { type: 'button', 'aria-pressed': name === panel, onclick: () => this.session.changeView({ panel: name }) }, title)))),
      this.#body(scene, mark, panel),
    ]);
  }
}
