// The Paraver page: a trace's bursts on the roofline, their timeline, and the exports.

import { count, counted, machineName, percent } from '../model/format.js';
import { buildScene } from '../model/scene.js';
import { Figure } from '../plot/figure.js';
import { rooflineDrawing } from '../plot/roofline.js';
import { h, part, render } from '../ui/dom.js';
import { pictureDownloads } from '../ui/downloads.js';
import { layerLegend, RoofCards } from '../ui/roof-cards.js';
import { downloadMenu, iconButton, qualityTags } from '../ui/widgets.js';
import { Bursts } from './bursts.js';
import { burstControls, timeSlider } from './controls.js';
import { burstLegend, burstTip, CROWD, paintBursts } from './drawing.js';
import { ExportPanel } from './export-panel.js';
import { ThreadTimeline } from './thread-timeline.js';

const PROGRESS_POLL_MS = 200;
const KEYS_HELP = 'Bursts on the roofline. N and P step through them, Enter selects one, arrows pan, plus and minus zoom, 0 resets.';

/** carmd's messages are made to follow "error:". @param {string} text */
const asSentence = (text) => `${text}.`.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));

/** @param {NonNullable<Trace['unknown_to_window']>} unknown */
function windowNotes({ uncovered, unlabelled, are_plotted }) {
  return [
    uncovered > 0 && `${are_plotted ? 'Without a value' : 'Left out'}: ${counted(uncovered, 'burst')} that the window does not cover. Save it over the whole trace to get all.`,
    unlabelled > 0 && `Left out: ${counted(unlabelled, 'burst')} whose code the window’s legend lacks.`,
  ];
}

export class ParaverPage {
  name = 'paraver';
  title = 'Paraver';
  help = 'The bursts of the trace on the roofline, and exports back to Paraver';
  element = Object.assign(document.createElement('div'), { id: 'paraver', className: 'with-sidebar' });
  /** @type {unknown[]} */
  #drawnFrom = [];
  #progressTimer = 0;

  /** @param {import('../ui/shell.js').Shell} shell */
  constructor(shell) {
    this.shell = shell;
    this.session = shell.session;
    const bursts = (this.bursts = new Bursts(shell.session, () => this.#show()));
    render(this.element, [
      h('div', { class: 'trace-results' },
        h('section', { id: 'bursts', class: 'card plot-card' },
          h('header'), h('ul', { class: 'notes' }), h('div', { class: 'time-window' }), h('div', { class: 'figure' })),
        h('section', { id: 'threads', class: 'card', hidden: true })),
      h('aside', { class: 'sidebar', 'aria-label': 'Bursts, exports and roofs' }),
    ]);
    /** @type {Figure} */
    this.figure = new Figure(part(this.element, '#bursts .figure'), KEYS_HELP, {
      onZoom: (zoom) => bursts.change({ zoom }),
      onSelect: (key) => bursts.change({ burst: key === undefined ? undefined : Number(key) }),
      onHover: () => this.#outlineHovered(),
    });
    this.timeline = new ThreadTimeline(part(this.element, '#threads'), bursts, {
      onHover: (burst) => this.figure.pointAt(burst && [burst.intensity, burst.gflops]),
      onSelect: (burst) => bursts.change({ burst }),
    });
    this.cards = new RoofCards(shell, false);
    this.exports = new ExportPanel(shell, bursts);
  }

  update() {
    if (this.session.isLoaded) this.bursts.load();
    this.#show();
  }

  #outlineHovered() {
    const key = this.figure.hoveredKey;
    this.timeline.outline(key === undefined ? undefined : this.#detailsOfHovered(Number(key)));
  }

  /** @param {number} id @returns {Burst | undefined} */
  #detailsOfHovered(id) {
    return this.bursts.details(id, () => [this.figure.refreshHover(), this.#outlineHovered()]);
  }

  #show() {
    const { bursts, element } = this;
    const { trace } = bursts;
    if (!trace || element.hidden) return;
    clearTimeout(this.#progressTimer);
    if (trace.progress !== undefined) this.#progressTimer = window.setTimeout(() => bursts.load(), PROGRESS_POLL_MS);
    render(part(element, '.sidebar'), [
      !!trace.plotted && burstControls(bursts),
      bursts.placing.exports.length > 0 && !!trace.filter && this.exports.nodes(),
      bursts.layers.length > 0 && this.cards.nodes(bursts.layers),
    ]);
    render(part(element, '#bursts header'), [this.#heading(trace), this.#toolbar()]);
    render(part(element, '.notes'), this.#notes(trace));
    render(part(element, '.time-window'), trace.plotted ? timeSlider(bursts) : []);
    this.timeline.update(this.shell.theme);
    this.#draw();
  }

  #draw() {
    const { session, shell: { theme }, bursts } = this;
    const { plot, layers, corners, selected } = bursts;
    const { settings, view: { bursts: { zoom } = {} } } = session;
    const scene = buildScene(layers, settings);
    const inputs = [plot, selected, settings, theme, JSON.stringify([scene.roofs, zoom, layers.map(({ card }) => card.hidden)])];
    if (inputs.every((input, i) => input === this.#drawnFrom[i])) return;
    this.#drawnFrom = inputs;
    /** @param {BurstMarker} marker */
    const tipOf = (marker) => burstTip(this.#detailsOfHovered(marker.burst) ?? marker, marker.count);
    const placed = selected?.intensity && selected.gflops ? selected : undefined;
    this.figure.show(rooflineDrawing(scene, {
      theme,
      settings,
      meanings: session.about.quality,
      layers: layerLegend(session, layers),
      extra: plot && {
        places: corners,
        isCrowd: plot.marks.length > CROWD,
        selected: placed && { x: placed.intensity, y: placed.gflops, shortName: 'this burst' },
        legend: plot.plotted ? burstLegend(plot, theme) : [],
        paint: (frame, space) => paintBursts(frame, space, { marks: plot.marks, selected: placed, tipOf }),
      },
    }), zoom);
  }

  /** @param {Trace} trace */
  #heading({ trace: path, threads, bursts, quality = [] }) {
    const { plot } = this.bursts;
    const facts = plot && bursts ? [
      `${count(plot.selected)} of ${counted(bursts, 'burst')} shown`,
      plot.marks.length < plot.selected && `${count(plot.marks.length)} markers stand for them`,
      counted(threads ?? 0, 'thread'),
    ] : [];
    return h('div', { class: 'heading' },
      h('h1', {}, h('span', { title: path }, path.split('/').pop()), qualityTags(quality, this.session.about.quality)),
      h('p', { class: 'muted' }, facts.filter(Boolean).join(' · ')));
  }

  #toolbar() {
    return h('div', { class: 'toolbar' },
      this.session.view.bursts?.zoom && iconButton('reset', 'Reset zoom', { onclick: () => this.figure.resetZoom() }),
      downloadMenu('Export the plot', pictureDownloads(this.shell, this.figure, 'bursts')));
  }

  /** @param {Trace} trace */
  #notes({ progress, error, warnings = [], assumed_access_bytes, plotted, unknown_to_window }) {
    const { shell, bursts: { layers: [first], placing: { roof }, plot } } = this;
    const normalize = () => shell.changeSettings({ normalize_by_threads: true });
    if (progress !== undefined) return h('li', { class: 'news', role: 'status' }, `Reading the trace: ${percent(progress)}`);
    return [
      [error, this.bursts.error].map((text) => !!text && h('li', { class: 'error', role: 'alert' }, asSentence(text))),
      warnings.map((warning) => h('li', {}, asSentence(warning))),
      unknown_to_window && windowNotes(unknown_to_window).map((note) => note && h('li', {}, note)),
      !!assumed_access_bytes && h('li', {},
        `The counters give no width, so an access counts as ${assumed_access_bytes} bytes; --isa and --data-type change that.`),
      !error && plotted === 0 && h('li', {}, 'No burst has both FLOPs and bytes, and a label if the window has codes, so none is plotted.'),
      !!plotted && plot?.selected === 0 && h('li', {}, 'No burst passes the filters. Widen the time window or the zoom, or lower a minimum.'),
      !roof && !this.bursts.hidesEveryRoof && h('li', {}, first ? `${machineName(first.machine.name)} has no complete roof yet. ` : 'There is no roof yet. ',
        'Run ', h('a', shell.linkTo('benchmark'), 'carm benchmark'), ' where the trace was made.'),
      roof?.suits_trace === false && h('li', {}, `${machineName(roof.machine)} has no roof of the trace’s precision or ISA; measure it with carm benchmark.`),
      roof && roof.threads > 1 && !this.session.settings.normalize_by_threads && h('li', {},
        `The roof is that of ${roof.threads} threads, but a burst is one thread’s work. `,
        h('button', { type: 'button', class: 'link', onclick: normalize }, 'Normalize by threads')),
    ];
  }
}
