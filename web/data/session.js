// The page's state: the view that the user chose, and the data that it needs. No DOM.

import { compareNames } from '../model/format.js';
import { chooseRoof } from '../model/roof-choice.js';
import { forOtherCards, hasRunState, withoutRunState } from '../model/run-state.js';
import { readMarkKey } from '../model/scene.js';
import { readSettings } from '../model/settings.js';
import { VIEW_SETTINGS, viewOfSettings } from '../model/view.js';
import { Answers } from './answers.js';
import { withoutOverlap } from './without-overlap.js';

const [NOT_FOUND, CONFLICT] = [404, 409];
const SCALING_RUNS_MAX = 16;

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
  /** Of the table's open rows, by mark key. @type {Map<string, Breakdown>} */
  breakdowns = new Map();
  /** Of the two plotted runs, if the view asks for it; or why there is none. @type {{comparison?: Comparison, query?: Query, refusal?: string}} */
  compared = {};
  /** Of the first card's runs, if they are of one program. @type {Scaling | undefined} */
  scaling;
  revision = '';
  error = '';
  isLoaded = false;
  /** Told at once of each new view, and whether Back should undo it. @type {(isStep: boolean) => void} */
  onViewChange = () => {};

  /** The view came from the address, and has not been held against the newest run yet. */
  #isRestored = true;
  #answers = new Answers();
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {Source} source @param {About} about @param {View} view @param {Settings} settings */
  constructor(source, about, view, settings) {
    this.source = source;
    this.about = about;
    this.view = view;
    this.settings = settings;
    this.#setSettings({});
  }

  /** @param {() => void} listener */
  subscribe(listener) {
    this.#listeners.push(listener);
  }

  notify() {
    for (const listener of this.#listeners) listener();
  }

  /** Other runs than before start afresh, unless the changes say otherwise. @param {Partial<View>} changes */
  changeView(changes) {
    const kept = changes.cards ? forOtherCards(this.view, this.#shownBy(this.view.cards), this.#shownBy(changes.cards)) : this.view;
    this.#setView({ ...kept, ...changes }, true);
    // Another page needs no data of this one's, and must not wait for a load that is under way.
    if (changes.page && !changes.cards) this.notify();
    return this.load();
  }

  /** For the Paraver page, which loads its own data. @param {BurstView | undefined} bursts @param {boolean} [isStep] */
  changeBursts(bursts, isStep = true) {
    this.#setView({ ...this.view, bursts }, isStep);
  }

  /** Goes back to a view that the address held. @param {View} view */
  restoreView(view) {
    this.#isRestored = true;
    this.#setView(view, false);
    return this.load();
  }

  /** @param {View} view @param {boolean} isStep */
  #setView(view, isStep) {
    const needsRun = !view.cards[0].runs && hasRunState(view);
    // What the user does is about the run that they see, even if a newer one is being loaded.
    const [seen] = this.#isRestored || this.layers[0]?.card !== view.cards[0] ? [] : shownRuns(this.layers.slice(0, 1));
    this.view = { ...view, followed: needsRun ? view.followed ?? (seen && `${seen.machine}/${seen.run.id}`) : undefined };
    this.#setSettings({});
    this.onViewChange(isStep);
  }

  /** The settings stay the same object while they are equal, so that nothing is drawn again. @param {Partial<Settings>} changes */
  #setSettings(changes) {
    const ofView = Object.fromEntries(VIEW_SETTINGS.map(([field, key]) => [key, Boolean(this.view[field])]));
    const settings = readSettings({ ...this.settings, ...changes, ...ofView });
    if (JSON.stringify(settings) !== JSON.stringify(this.settings)) this.settings = settings;
  }

  /** @param {number} index @param {Card} changes */
  changeCard(index, changes) {
    const cards = this.view.cards.map((card, i) => (i === index ? { ...card, ...changes } : card));
    return this.changeView({ cards });
  }

  /** @param {Partial<Settings>} changes */
  changeSettings(changes) {
    this.#setSettings(changes);
    return this.changeView(viewOfSettings(changes));
  }

  /** Spares the first load a request, unless the folder has changed since. @param {Awaited<ReturnType<Source['machines']>>} listing */
  expectListing(listing) {
    this.#answers.get([listing.revision], async () => listing);
  }

  /** Asks what is new, and loads that. @param {ReturnType<Source['status']>} [status] if it has been asked for already */
  async poll(status = this.source.status()) {
    try {
      const { live, revision } = await status;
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

  /**
   * The changes that show one run alone, as a new visitor would see it. If it is the newest, the
   * card goes on to follow the newest.
   * @param {string} machine @param {string} [id] else the machine's newest @returns {Partial<View>}
   */
  showing(machine, id) {
    const card = id !== undefined && id === this.newestRun()?.id ? {} : { machine, runs: id === undefined ? undefined : [id] };
    return withoutRunState({ cards: [card] });
  }

  /** The machine and the runs that each card stands for now. @param {Card[]} cards */
  #shownBy(cards) {
    return cards.map((card, index) => {
      const named = this.machines.find(({ name }) => name === (card.machine ?? this.newestRun()?.machine));
      const machine = (named ?? this.machines[0])?.name;
      const newest = index === 0 ? this.newestRun(machine) : undefined;
      return { machine, runs: card.runs ?? (newest ? [newest.id] : []) };
    });
  }

  /** A newer run ends what belonged to the one before, but a view from the address keeps its own run. */
  #keepUpWithNewest() {
    const { view } = this;
    const [{ machine, runs: [newest = ''] }] = this.#shownBy(view.cards);
    const [followedMachine, followed] = view.followed?.split('/') ?? [];
    const isRestored = this.#isRestored;
    this.#isRestored = false;
    if (view.cards[0].runs || !hasRunState(view) || followed === newest) return;
    if (followed === undefined) this.#setView({ ...view, followed: `${machine}/${newest}` }, false);
    else if (!isRestored || !followed) this.#setView(withoutRunState(view), true);
    else this.#setView({ ...view, cards: [{ ...view.cards[0], machine: followedMachine, runs: [followed] }, ...view.cards.slice(1)] }, false);
  }

  async #loadOnce() {
    this.#answers.beginLoad();
    const { machines, problems } = await this.#answers.get([this.revision], this.source.machines);
    const unsaved = [...new Set(this.live.map((run) => run.machine ?? ''))]
      .filter((name) => !machines.some((machine) => machine.name === name))
      .map((name) => ({ name, benchmarks: [], run_count: 0 }));
    this.machines = [...machines, ...unsaved].sort((a, b) => compareNames(a.name, b.name));
    this.problems = problems;
    this.#keepUpWithNewest();

    /** @type {string[]} */
    const missing = [];
    const cards = this.machines.length ? this.view.cards : [];
    const shown = this.#shownBy(cards);
    /** @param {string | undefined} mode @param {string[]} absent */
    const layersBy = (mode, absent) => Promise.all(cards.map((card, i) => this.#loadLayer(card, shown[i], mode, absent)));
    let layers = await layersBy(this.about.aggregations.find((mode) => mode === this.view.aggregation), missing);
    const compared = await this.#loadComparison(layers);
    if (compared.comparison) layers = await layersBy(compared.comparison.aggregation, []);
    const breakdowns = await this.#loadBreakdowns(layers);
    const scaling = await this.#loadScaling(layers[0]);
    const loaded = { layers, breakdowns, compared, scaling, missing, isLoaded: true };
    // The first plot need not wait for its timeline.
    if (!this.isLoaded) Object.assign(this, loaded).notify();
    Object.assign(this, { ...loaded, course: await this.#loadCourse(layers) });
  }

  /** @template {'points' | 'breakdown' | 'timeline' | 'comparison' | 'scaling'} R @param {R} route @param {Query} query */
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

  /**
   * @param {Card} card @param {{machine?: string, runs: string[]}} shown @param {string | undefined} aggregation
   * @param {string[]} missing @returns {Promise<Layer>}
   */
  async #loadLayer(card, { machine: name, runs: ids }, aggregation, missing) {
    const machine = this.machines.find((one) => one.name === name) ?? this.machines[0];
    if (card.machine !== undefined && card.machine !== name) missing.push(`machine ${card.machine}`);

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
    return this.#ask('comparison', query).then((comparison) => ({ comparison, query }), (error) => {
      if (error.status !== CONFLICT) throw error;
      return { refusal: error.message };
    });
  }

  /** @param {Layer} [layer] */
  async #loadScaling(layer) {
    const runs = layer && !layer.card.hidden ? layer.runs : [];
    const isSeries = runs.every(({ run, aggregation, binned }) =>
      !run.live && !binned && run.name === runs[0].run.name && aggregation === runs[0].aggregation);
    if (!isSeries || runs.length < 2 || runs.length > SCALING_RUNS_MAX) return undefined;
    const query = { machine: layer?.machine.name, runs: runs.map(({ run }) => run.id).join(), aggregation: runs[0].aggregation };
    // One of them may have been removed since its points came.
    return this.#ask('scaling', query).catch((error) => {
      if (error.status !== NOT_FOUND) throw error;
      return undefined;
    });
  }

  /** The timeline of the selected point's run, else of the first one shown. @param {Layer[]} layers */
  async #loadCourse(layers) {
    const shown = shownRuns(layers);
    const chosen = shown.find(({ run }) => this.view.selected?.includes(run.id)) ?? shown[0];
    if (!chosen) return undefined;
    const query = { machine: chosen.machine, run: chosen.run.id, rank: this.view.rank };
    // It may have been removed since its points came, or be on its way to the store.
    return this.#ask('timeline', query).then((timeline) => ({ run: chosen.run, timeline }), (error) => {
      if (error.status !== NOT_FOUND && error.status !== CONFLICT) throw error;
      return undefined;
    });
  }

  /** @param {Layer[]} layers */
  async #loadBreakdowns(layers) {
    /** @type {Map<string, Breakdown>} */
    const breakdowns = new Map();
    for (const key of this.view.opened ?? []) {
      const { layer, run, label } = readMarkKey(key);
      const { runs, queries } = layers[layer] ?? { runs: [], queries: [] };
      const at = runs.findIndex((shown) => shown.run.id === run && shown.breakdown);
      const point = runs[at]?.points.find((one) => one.label === label);
      const region = runs[at]?.breakdown === 'region' ? point?.name : undefined;
      if (point) breakdowns.set(key, await this.#ask('breakdown', { ...queries[at], region }));
    }
    return breakdowns;
  }
}
