// The page's state: the view that the user chose, and the data that it needs. No DOM.

import { compareNames } from '../model/format.js';
import { chooseRoof } from '../model/roof-choice.js';
import { readSettings } from '../model/settings.js';
import { Answers } from './answers.js';
import { withoutOverlap } from './without-overlap.js';

const [NOT_FOUND, CONFLICT] = [404, 409];

/** @param {Layer[]} layers */
const shownRuns = (layers) =>
  layers.flatMap(({ card, machine, runs }) => (card.hidden ? [] : runs.map(({ run }) => ({ machine: machine.name, run }))));

/** The plotted runs, the older first, if they are two stored ones. @param {Layer[]} layers */
export function comparablePair(layers) {
  const shown = shownRuns(layers).sort((a, b) => compareNames(a.run.date, b.run.date));
  const isPair = shown.length === 2 && shown[0].run.id !== shown[1].run.id && !shown.some(({ run }) => run.live);
  return isPair ? shown : undefined;
}

export class Session {
  /** @type {Machine[]} */
  machines = [];
  /** @type {Problem[]} */
  problems = [];
  /** @type {Run[]} */
  live = [];
  /** @type {Layer[]} */
  layers = [];
  /** Parts of the view that this results folder lacks. @type {string[]} */
  missing = [];
  /** @type {{run: Run, timeline: Timeline} | undefined} */
  course;
  /** The table's open rows, by mark key, with their queries. @type {Map<string, Query>} */
  opened = new Map();
  /** @type {Map<string, Breakdown>} */
  breakdowns = new Map();
  /** Of the two plotted runs, if the view asks for it; or why there is none. @type {{comparison?: Comparison, refusal?: string}} */
  compared = {};
  revision = '';
  error = '';
  isLoaded = false;

  #answers = new Answers();
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {Source} source @param {About} about @param {View} view @param {Settings} settings */
  constructor(source, about, view, settings) {
    this.source = source;
    this.about = about;
    this.view = view;
    this.settings = settings;
  }

  /** @param {() => void} listener */
  subscribe(listener) {
    this.#listeners.push(listener);
  }

  notify() {
    for (const listener of this.#listeners) listener();
  }

  /** @param {Partial<View>} changes */
  changeView(changes) {
    this.view = { ...this.view, ...changes };
    return this.load();
  }

  /** @param {number} index @param {Card} changes */
  changeCard(index, changes) {
    const cards = this.view.cards.map((card, i) => (i === index ? { ...card, ...changes } : card));
    return this.changeView({ cards });
  }

  /** @param {Partial<Settings>} changes */
  changeSettings(changes) {
    this.settings = readSettings({ ...this.settings, ...changes });
    return this.load();
  }

  /** @param {string} key @param {Query} query */
  toggleBreakdown(key, query) {
    if (!this.opened.delete(key)) this.opened.set(key, query);
    return this.load();
  }

  /** Asks what is new, and loads that. */
  async poll() {
    try {
      const { live, revision } = await this.source.status();
      const isSame = revision === this.revision && JSON.stringify(live) === JSON.stringify(this.live);
      this.live = live;
      this.revision = revision;
      if (!isSame || this.error) await this.load();
    } catch (error) {
      this.error = /** @type {Error} */ (error).message;
      this.notify();
    }
  }

  load = withoutOverlap(async () => {
    try {
      await this.#loadOnce();
      this.error = '';
      this.isLoaded = true;
    } catch (error) {
      this.error = /** @type {Error} */ (error).message;
    }
  }, () => this.notify());

  /** The run that an untouched view shows. @param {string} [machine] */
  newestRun(machine) {
    const stored = this.machines
      .flatMap(({ name, newest_run }) => (newest_run ? [{ ...newest_run, machine: name }] : []))
      .sort((a, b) => compareNames(b.date, a.date));
    const live = [...this.live].sort((a, b) => compareNames(b.date, a.date));
    return [...live, ...stored].find((run) => machine === undefined || run.machine === machine);
  }

  async #loadOnce() {
    this.#answers.beginLoad();
    const { machines, problems } = await this.#answers.get([this.revision], this.source.machines);
    const unsaved = [...new Set(this.live.map((run) => run.machine ?? ''))]
      .filter((name) => !machines.some((machine) => machine.name === name))
      .map((name) => ({ name, benchmarks: [], run_count: 0 }));
    this.machines = [...machines, ...unsaved].sort((a, b) => compareNames(a.name, b.name));
    this.problems = problems;

    /** @type {string[]} */
    const missing = [];
    const cards = this.machines.length ? this.view.cards : [];
    /** @param {string | undefined} mode @param {string[]} absent */
    const layersBy = (mode, absent) => Promise.all(cards.map((card, i) => this.#loadLayer(card, i, mode, absent)));
    let layers = await layersBy(this.about.aggregations.find((mode) => mode === this.view.aggregation), missing);
    const compared = await this.#loadComparison(layers);
    if (compared.comparison) layers = await layersBy(compared.comparison.aggregation, []);
    const [course, breakdowns] = await Promise.all([
      this.#loadCourse(layers),
      this.#loadBreakdowns(layers),
    ]);
    Object.assign(this, { layers, course, breakdowns, compared, missing });
  }

  /** @template {'points' | 'breakdown' | 'timeline' | 'comparison'} R @param {R} route @param {Query} query */
  #ask(route, query) {
    const snapshots = this.live.find((run) => run.id === query.run)?.snapshots;
    const ask = () => /** @type {Promise<any>} */ (this.source[route](query));
    const answer = this.#answers.get([route, query, this.revision, snapshots], ask);
    return /** @type {ReturnType<Source[R]>} */ (answer);
  }

  /** A binned run is asked for again with the zoomed window, to get its detail. @param {Query} query */
  async #loadPoints(query) {
    const whole = await this.#ask('points', query);
    if (!whole.binned || !this.view.zoom) return whole;
    const [x_min, x_max, y_min, y_max] = this.view.zoom;
    const height = this.settings.normalize_by_threads ? {} : { y_min, y_max };
    return this.#ask('points', { ...query, x_min, x_max, ...height });
  }

  /** @param {Query[]} queries @param {string[]} missing */
  async #loadRuns(queries, missing) {
    const loaded = await Promise.all(
      queries.map((query) =>
        this.#loadPoints(query).catch((error) => {
          if (error.status !== NOT_FOUND) throw error;
          if (!this.live.some((run) => run.id === query.run)) missing.push(`run ${query.run}`);
        }),
      ),
    );
    return { runs: loaded.filter((run) => !!run), queries: queries.filter((_, i) => loaded[i]) };
  }

  /** @param {Card} card @param {number} index @param {string | undefined} aggregation @param {string[]} missing @returns {Promise<Layer>} */
  async #loadLayer(card, index, aggregation, missing) {
    const named = this.machines.find(({ name }) => name === (card.machine ?? this.newestRun()?.machine));
    const machine = named ?? this.machines[0];
    if (card.machine !== undefined && !named) missing.push(`machine ${card.machine}`);

    const newest = index === 0 ? this.newestRun(machine.name) : undefined;
    const ids = card.runs ?? (newest ? [newest.id] : []);
    const { isa, type, threads, frequency_hz } = chooseRoof(machine.benchmarks, card)?.chosen ?? {};
    const query = { machine: machine.name, aggregation, isa, type, threads, frequency_hz };
    const loaded = await this.#loadRuns(ids.map((run) => ({ ...query, run })), missing);
    const choice = chooseRoof(machine.benchmarks, card, loaded.runs.find(({ roof }) => roof)?.roof);
    return { card, machine, choice, ...loaded };
  }

  /** @param {Layer[]} layers @returns {Promise<Session['compared']>} */
  async #loadComparison(layers) {
    const pair = comparablePair(layers);
    if (!this.view.base || !pair) return {};
    const [base, next] = this.view.base === 'older' ? pair : pair.reverse();
    const { aggregation } = layers.flatMap(({ queries }) => queries)[0];
    const query = { base_machine: base.machine, base_run: base.run.id, machine: next.machine, run: next.run.id, aggregation };
    return this.#ask('comparison', query).then((comparison) => ({ comparison }), (error) => {
      if (error.status !== CONFLICT) throw error;
      return { refusal: error.message };
    });
  }

  /** The timeline of the selected point's run, else of the first one shown. @param {Layer[]} layers */
  async #loadCourse(layers) {
    const shown = shownRuns(layers);
    const chosen = shown.find(({ run }) => this.view.selected?.includes(run.id)) ?? shown[0];
    if (!chosen) return undefined;
    const timeline = await this.#ask('timeline', { machine: chosen.machine, run: chosen.run.id });
    return { run: chosen.run, timeline };
  }

  /** @param {Layer[]} layers */
  async #loadBreakdowns(layers) {
    /** @type {Map<string, Breakdown>} */
    const breakdowns = new Map();
    for (const [key, { layer, run, region }] of this.opened) {
      const { runs, queries } = layers[Number(layer)] ?? { runs: [], queries: [] };
      const at = runs.findIndex((shown) => shown.run.id === run && shown.breakdown);
      if (at < 0) this.opened.delete(key);
      else breakdowns.set(key, await this.#ask('breakdown', { ...queries[at], region }));
    }
    return breakdowns;
  }
}
