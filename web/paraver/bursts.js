// The state of the Paraver page: its controls, and what carmd answered for them. No DOM.

import { Answers } from '../data/answers.js';
import { withoutOverlap } from '../data/without-overlap.js';
import { chooseRoof } from '../model/roof-choice.js';

/** @typedef {{burst?: Burst, waiting: Set<() => void>}} Details those who wait are told when it comes */

const TIMELINE_SHAPE = { columns: 1000, rows: 64 };
const DETAILS_KEPT = 1000;
const REST_MS = 250;

export class Bursts {
  /** @type {Trace | undefined} */
  trace;
  /** @type {BurstPlot | undefined} */
  plot;
  /** The bursts of the plot, over time. @type {BurstTimeline | undefined} */
  timeline;
  /** Those that a wider time window would add, with the same span. @type {BurstTimeline | undefined} */
  surroundings;
  /** The filter that those three were made with, which an export takes too. @type {Query} */
  filter = {};
  /** The selected roofs, without runs. @type {Layer[]} */
  layers = [];
  /** The first roof that is shown, as carmd knows it, and the query that names it. @type {TraceRoof & {query: Query}} */
  placing = { exports: [], query: {} };
  /** Keeps the timeline's span still while the pointer drags over it. @type {[number, number] | undefined} */
  heldSpan;
  /** The places that the axes must hold. They only grow while time or zoom change, so the axes stay still. @type {{x: number, y: number}[]} */
  corners = [];
  error = '';

  #answers = new Answers();
  /** @type {Map<number, Details>} */
  #details = new Map();
  #cornersKey = '';
  /** Of carmd; a restart may bring another trace. */
  #instance = '';
  /** Of the last trace that was read whole. */
  #identity = '';
  /** All that a roof's answer depends on, besides its query. */
  #epoch = '';
  #restTimer = 0;

  /** @param {Session} session @param {() => void} onChange */
  constructor(session, onChange) {
    this.session = session;
    this.onChange = onChange;
  }

  /** Its details, once they have come. A link may name one that this trace lacks. */
  get selected() {
    const id = this.session.view.bursts?.burst;
    return id !== undefined && id < (this.trace?.bursts ?? 0) ? this.details(id, this.onChange) : undefined;
  }

  get hidesEveryRoof() {
    return this.layers.length > 0 && this.layers.every(({ card }) => card.hidden);
  }

  /** Every control's value. */
  get controls() {
    const { filter, window_filter, use_semantic_window, colorings = {} } = this.trace ?? {};
    const chosen = this.session.view.bursts ?? {};
    const isSemantic = !!window_filter && Boolean(chosen.semantic ?? use_semantic_window);
    const usual = /** @type {TraceFilter} */ (isSemantic ? window_filter : filter);
    const to_s = Math.min(chosen.to_s ?? usual?.to_s, filter?.to_s ?? 0);
    // Without a window, Paraver's colours are all the grey of "no data".
    const usualColoring = window_filter ? 'paraver' : 'thread';
    return {
      from_s: Math.min(chosen.from_s ?? usual?.from_s, to_s),
      to_s,
      min_intensity: chosen.min_intensity ?? usual?.min_intensity,
      min_duration_s: chosen.min_duration_s ?? usual?.min_duration_s,
      semantic: Number(isSemantic),
      coloring: Object.hasOwn(colorings, chosen.coloring ?? '') ? chosen.coloring : usualColoring,
    };
  }

  /** The links to other pages follow once the controls rest, so that a drag stays quick. @param {BurstView} changes */
  change(changes) {
    const { session } = this;
    session.changeBursts({ ...session.view.bursts, ...changes });
    this.load();
    this.onChange();
    clearTimeout(this.#restTimer);
    this.#restTimer = setTimeout(() => session.notify(), REST_MS);
  }

  /** Nothing until it has come; then `onArrival` is called. @param {number} id @param {() => void} onArrival */
  details(id, onArrival) {
    const entry = this.#details.get(id) ?? this.#askDetails(id);
    if (!entry.burst) entry.waiting.add(onArrival);
    return entry.burst;
  }

  /** @param {number} id */
  #askDetails(id) {
    /** @type {Details} */
    const entry = { waiting: new Set() };
    if (this.#details.size > DETAILS_KEPT) this.#details.clear();
    this.#details.set(id, entry);
    this.session.source.traceBurst(id).then((burst) => {
      entry.burst = burst;
      for (const tell of entry.waiting) tell();
    }, () => this.#details.delete(id));
    return entry;
  }

  /** Each load is shown, so a drag redraws as often as carmd can answer. */
  load = withoutOverlap(async () => {
    // The session reports a lost connection, which has no status, and its return loads again.
    this.error = await this.#loadOnce().then(() => '', (error) => (error.status === 0 ? '' : error.message));
    this.onChange();
  });

  async #loadOnce() {
    const { source, revision } = this.session;
    const [instance] = revision.split('-');
    this.#answers.beginLoad();
    const isKnown = instance === this.#instance && this.trace?.progress === undefined;
    const trace = (isKnown && this.trace) || (await source.trace());
    this.#epoch = JSON.stringify([revision, trace.progress === undefined]);
    // The trace shows only with its roofs, or the page would say for a moment that there are none.
    await this.#loadRoofs();
    if (trace !== this.trace) this.#takeTrace(trace);
    this.#instance = instance;
    await this.#loadBursts();
  }

  /** Times, zoom and selection mean nothing in another trace, or under another window. @param {Trace} trace */
  #takeTrace(trace) {
    this.#details.clear();
    this.trace = trace;
    if (trace.progress !== undefined) return;
    const identity = JSON.stringify([trace.trace, trace.bursts, trace.plotted, trace.filter, trace.window_filter]);
    if (this.#identity && identity !== this.#identity) this.session.changeBursts(undefined, false);
    this.#identity = identity;
  }

  async #loadBursts() {
    const { source, view } = this.session;
    if (!this.trace?.filter) {
      this.plot = this.timeline = this.surroundings = undefined;
      return;
    }
    const { controls } = this;
    const [x_min, x_max, y_min, y_max] = view.bursts?.zoom ?? [];
    const filter = { ...controls, x_min, x_max, y_min, y_max };
    const [span_from_s, span_to_s] = this.heldSpan ?? (view.bursts?.fit ? [controls.from_s, controls.to_s] : [0, this.trace.filter.to_s]);
    /** @param {Query} shown */
    const timelineOf = (shown) => {
      const query = { ...shown, span_from_s, span_to_s, ...TIMELINE_SHAPE };
      return this.#answers.get([this.#instance, query], () => source.traceTimeline(query));
    };
    // They change together, or the page would show two selections for a moment.
    const [plot, timeline, surroundings] = await Promise.all([
      this.#answers.get([this.#instance, filter], () => source.tracePlot(filter)),
      timelineOf(filter),
      timelineOf({ ...filter, from_s: 0, to_s: this.trace.filter.to_s }),
    ]);
    Object.assign(this, { plot, timeline, surroundings, filter });
    this.#holdInView(plot.marks, JSON.stringify([this.#instance, controls.min_intensity, controls.min_duration_s, controls.semantic]));
  }

  /** @param {BurstMarker[]} marks @param {string} key of the filters that may shrink the axes */
  #holdInView(marks, key) {
    const places = [...(key === this.#cornersKey ? this.corners : []), ...marks.map(({ intensity, gflops }) => ({ x: intensity, y: gflops }))];
    this.#cornersKey = key;
    this.corners = places.length
      ? [Math.min, Math.max].map((end) => ({ x: end(...places.map(({ x }) => x)), y: end(...places.map(({ y }) => y)) }))
      : [];
  }

  /** @param {Query} query */
  #askRoof(query) {
    return this.#answers.get([this.#epoch, query], () => this.session.source.traceRoof(query));
  }

  /** carmd chooses what a selection leaves open, by the rule of carm paraver. @param {Card} card @returns {Promise<Layer>} */
  async #loadLayer(card) {
    const { machines } = this.session;
    /** @param {string} [name] */
    const named = (name) => machines.find((machine) => machine.name === name);
    const machine = named(card.machine) ?? named((await this.#askRoof({})).roof?.machine) ?? machines[0];
    const { isa, type, threads, frequency_hz } = chooseRoof(machine.benchmarks, card)?.chosen ?? {};
    const { roof } = await this.#askRoof({ machine: machine.name, isa, type, threads, frequency_hz });
    return { card, machine, choice: chooseRoof(machine.benchmarks, card, roof), runs: [], queries: [] };
  }

  async #loadRoofs() {
    const { machines, view } = this.session;
    const layers = await Promise.all((machines.length ? view.cards : []).map((card) => this.#loadLayer(card)));
    const { machine, choice } = layers.find((layer) => !layer.card.hidden && layer.choice) ?? layers.find(({ card }) => !card.hidden) ?? {};
    const { isa, type, threads, frequency_hz } = choice?.set ?? {};
    // No machine has the empty name, so with every roof hidden there is none to export by.
    const name = machine?.name ?? (layers.length ? '' : undefined);
    const query = { machine: name, isa, type, threads, frequency_hz, ratio: choice?.ratio, operations: choice?.operations.join() };
    const [placing, open] = await Promise.all([this.#askRoof(query), this.#askRoof({ machine: name })]);
    // Whether the machine has any roof for the trace, whichever the user chose.
    const roof = placing.roof && { ...placing.roof, suits_trace: open.roof?.suits_trace ?? true };
    Object.assign(this, { layers, placing: { ...placing, roof, query } });
  }
}
