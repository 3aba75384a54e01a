// The main page: the cards, the roofline, its findings, the table and the side figure, linked to each other.

import { counted, runDate, runName } from '../model/format.js';
import { buildScene } from '../model/scene.js';
import { encodeView, HOME_PAGE, pinnedView } from '../model/view.js';
import { chooseWork, hasInstructions, usualWork, WORKS } from '../model/work.js';
import { Figure } from '../plot/figure.js';
import { rooflineDrawing } from '../plot/roofline.js';
import { changeTable } from './change-table.js';
import { CodePanel } from './code-panel.js';
import { compareButtons } from './compare-buttons.js';
import { h, part, render } from './dom.js';
import { pictureDownloads, tableDownload } from './downloads.js';
import { FindingsPanel } from './findings-panel.js';
import { gettingStarted, sceneNotes, welcome } from './notes.js';
import { layerLegend, RoofCards } from './roof-cards.js';
import { scalingNodes } from './scaling-table.js';
import { SideFigure } from './side-figure.js';
import { PointTable } from './table.js';
import { downloadMenu, iconButton, select } from './widgets.js';

/** @import { Mark, Scene } from '../model/scene.js' */

const KEYS_HELP =
  'Roofline. N and P step through its points, Enter selects one, arrows pan, plus and minus zoom, 0 resets.';

export class RooflinePage {
  name = HOME_PAGE;
  title = 'CARM View';
  help = 'The roofline, with the profiled programs on it';
  element = document.createElement('div');
  /** A notice or a search changes none of these, and draws nothing again. @type {unknown[]} */
  #drawnFrom = [];
  /** @type {Scene | undefined} */
  scene;

  /** @param {import('./shell.js').Shell} shell */
  constructor(shell) {
    this.shell = shell;
    const session = (this.session = shell.session);
    render(this.element, [
      h('div', { class: 'first-steps', hidden: true }),
      h('div', { class: 'with-sidebar roofline-page', hidden: true },
        h('div', { class: 'results' },
          h('section', { id: 'roofline', class: 'card plot-card' }, h('header'), h('ul', { class: 'notes' }), h('div', { class: 'figure' })),
          h('aside', { id: 'findings', 'aria-label': 'Findings', tabindex: 0 }),
          h('aside', { id: 'code', class: 'card', 'aria-label': 'Callers and source', tabindex: -1, hidden: true }),
          h('section', { id: 'scaling', class: 'card', hidden: true }),
          h('section', { id: 'points', class: 'card', 'aria-label': 'Points' }),
          h('section', { id: 'side-figure', class: 'card', hidden: true })),
        h('aside', { class: 'sidebar', 'aria-label': 'Roofs and runs' })),
    ]);
    /** @param {string} [selected] */
    const onSelect = (selected) => session.changeView({ selected });
    /** @type {PointTable} */
    this.table = new PointTable(part(this.element, '#points'), {
      onSelect,
      onSort: (sort) => session.changeView({ sort }),
      onHover: (key) => this.figure.highlight(key),
      onOpen: (mark) => this.#toggleBreakdown(mark),
    });
    /** @type {Figure} */
    this.figure = new Figure(part(this.element, '#roofline .figure'), KEYS_HELP, {
      onSelect,
      onZoom: (zoom) => session.changeView({ zoom }),
      onHover: (key) => this.table.highlight(key),
    });
    this.findings = new FindingsPanel(session, part(this.element, '#findings'));
    this.code = new CodePanel(session, part(this.element, '#code'));
    this.cards = new RoofCards(shell, true);
    this.side = new SideFigure(shell, part(this.element, '#side-figure'));
  }

  update() {
    const { session, shell, element } = this;
    const { layers, isLoaded } = session;
    part(element, '.first-steps').hidden = !isLoaded || layers.length > 0;
    part(element, '.roofline-page').hidden = !layers.length;
    render(part(element, '.first-steps'), isLoaded && !layers.length && gettingStarted(shell));
    if (!layers.length) return;

    render(part(element, '.sidebar'), [this.cards.nodes(layers), welcome(shell)]);
    const inputs = [layers, session.view, session.settings, shell.theme];
    const kept = inputs.every((input, i) => input === this.#drawnFrom[i]) ? this.scene : undefined;
    this.#drawnFrom = inputs;
    this.scene = kept ?? buildScene(layers, session.settings, chooseWork(layers, session.view.roofline));
    // The side figure takes its room first, or the roofline would be drawn again at another size.
    this.side.show(this.scene);
    if (!kept) this.#draw(this.scene);
  }

  /** @param {Scene} scene */
  #draw(scene) {
    const { session, shell, element } = this;
    const { layers, settings, view, about, breakdowns, compared: { comparison } } = session;
    const look = { theme: shell.theme, meanings: about.quality };
    render(part(element, '#roofline header'), [this.#heading(scene), this.#toolbar(scene)]);
    render(part(element, '.notes'), sceneNotes(shell, scene));
    this.table.host.hidden = !scene.marks.length;
    const state = { ...look, scene, breakdowns, sort: view.sort, selected: view.selected };
    if (comparison) render(this.table.host, changeTable(comparison, state, this.table.events));
    else this.table.show(state);
    const scaling = session.scaling?.points.length ? session.scaling : undefined;
    part(element, '#scaling').hidden = !scaling;
    render(part(element, '#scaling'), scaling && scalingNodes(scaling));

    const selected = scene.marks.find(({ key }) => key === view.selected);
    this.#showPanels(scene, selected);
    this.figure.show(rooflineDrawing(scene, { ...look, settings, selected, comparison, layers: layerLegend(session, layers) }), view.zoom);
  }

  /** One panel can take the other's place, and then takes the keyboard's place too. @param {Scene} scene @param {Mark} [selected] */
  #showPanels(scene, selected) {
    const { findings, code } = this;
    const focused = [findings.host, code.host].find((host) => host.contains(document.activeElement));
    this.showFindings(scene, selected);
    code.show(scene, selected);
    if (focused && !focused.offsetParent) (focused === code.host ? findings : code).host.focus({ preventScroll: true });
  }

  /** @param {Scene} scene @param {Mark} [selected] */
  showFindings(scene, selected) {
    this.findings.show(scene, selected);
  }

  /** @param {Mark} mark */
  #toggleBreakdown({ key }) {
    const { opened = [] } = this.session.view;
    const next = opened.includes(key) ? opened.filter((other) => other !== key) : [...opened, key];
    this.session.changeView({ opened: next.length ? next : undefined });
  }

  /** @param {Scene} scene */
  #heading({ series, roofs }) {
    const runs = series.map(({ data }) => data.run);
    const [run] = runs;
    const title = [...new Set(runs.map(runName))].join(', ') || 'Roofs';
    const { comparison } = this.session.compared;
    let detail = `${counted(runs.length, 'run')} under ${counted(roofs.length, 'roof')}`;
    if (runs.length === 1) detail = [runDate(run), run.command, run.method].filter(Boolean).join(' · ');
    if (comparison) detail = 'Arrows go from base to new';
    return h('div', { class: 'heading' },
      h('h1', {}, h('span', {}, title), runs.some(({ live }) => live) && h('span', { class: 'tag live' }, 'live')),
      h('p', { class: 'muted', title: detail }, detail));
  }

  /** @param {Scene} scene */
  #toolbar({ series, work }) {
    const { session, shell } = this;
    const modes = [...new Set(series.flatMap(({ data }) => data.aggregations))];
    const shown = [...new Set(series.map(({ data }) => data.aggregation))];
    const recorded = [...new Set(series.map(({ data }) => data.usual_aggregation ?? data.run.aggregation))];
    const options = [...new Set([...modes, ...shown])].map((mode) => [mode]);
    /** @param {string} mode */
    const choose = (mode) => {
      const isUsual = !mode || (mode === recorded.join() && !session.compared.comparison);
      session.changeView({ aggregation: isUsual ? undefined : mode, selected: undefined, opened: undefined });
    };
    const canChoose = modes.length > 0 || session.view.aggregation !== undefined;
    return h('div', { class: 'toolbar' },
      session.view.zoom && iconButton('reset', 'Reset zoom', { onclick: () => this.figure.resetZoom() }),
      canChoose && series.length > 0 && h('label', { class: 'inline', title: 'What one point stands for. Changing it needs no new run' },
        h('span', {}, 'Points by'),
        select('Aggregation', shown.length === 1 ? shown[0] : '',
          recorded.length > 1 || shown.length > 1 || !modes.length ? [['', 'as recorded'], ...options] : options, choose)),
      hasInstructions(session.layers) && this.#workChoice(work),
      compareButtons(shell),
      iconButton('link', 'Share', { title: 'Copy a read-only link to this view', onclick: () => this.#share() }),
      downloadMenu('Export the roofline', { ...pictureDownloads(shell, this.figure, 'roofline'), ...tableDownload(shell) }));
  }

  /** @param {import('../model/work.js').Work} shown */
  #workChoice(shown) {
    const { session } = this;
    /** @param {string} name */
    const choose = (name) => session.changeView({ roofline: name === usualWork(session.layers).name ? undefined : name, zoom: undefined });
    return h('label', { class: 'inline work', title: 'What the roofline sets against the bytes. Instructions suit code without FLOPs' },
      select('Roofline of', shown.name, Object.values(WORKS).map(({ name, plural }) => [name, plural]), choose));
  }

  async #share() {
    const link = new URL(location.href);
    link.hash = encodeView(pinnedView(this.session.view, this.session.layers));
    // Browsers keep the clipboard from a page that came over plain HTTP from another host.
    const isCopied = await navigator.clipboard?.writeText(link.href).then(() => true, () => false);
    this.shell.say({ text: `${isCopied ? 'Copied' : 'Copy'} this read-only link to the view:`, details: [link.href] });
  }
}
