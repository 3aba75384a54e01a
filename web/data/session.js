// The page's state: the view that the user chose, and the data that it needs. No DOM.

import { compareNames } from '../model/format.js';
import { chooseRoof } from '../model/roof-choice.js';
import { readSettings } from '../model/settings.js';
import { Answers } from './answers.js';

const NOT_FOUND = 404;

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
  revision = '';
  error = '';
  isLoaded = false;

  #answers = new Answers();
  /** @type {(() => void)[]} */
  #listeners = [];
  #isLoading = false;
  #isStale = false;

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

  /** Loads never overlap: one that is asked for meanwhile follows. */
  async load() {
    this.#isStale = true;
    if (this.#isLoading) return;
    this.#isLoading = true;
    while (this.#isStale) {
      this.#isStale = false;
      try {
        await this.#loadOnce();
        this.error = '';
        this.isLoaded = true;
      } catch (error) {
        this.error = /** @type {Error} */ (error).message;
      }
    }
    this.#isLoading = false;
    this.notify();
  }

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
    const layers = await Promise.all(cards.map((card, i) => this.#loadLayer(card, i, missing)));
    const [course, breakdowns] = await Promise.all([
      this.#loadCourse(layers),
      this.#loadBreakdowns(layers),
    ]);
    Object.assign(this, { layers, course, breakdowns, missing });
  }

  /** @template {'points' | 'breakdown' | 'timeline'} R @param {R} route @param {Query} query */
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

  /** @param {Card} card @param {number} index @param {string[]} missing @returns {Promise<Layer>} */
  async #loadLayer(card, index, missing) {
    const named = this.machines.find(({ name }) => name === (card.machine ?? this.newestRun()?.machine));
    const machine = named ?? this.machines[0];
    if (card.machine !== undefined && !named) missing.push(`machine ${card.machine}`);

    const newest = index === 0 ? this.newestRun(machine.name) : undefined;
    const ids = card.runs ?? (newest ? [newest.id] : []);
    const aggregation = this.about.aggregations.find((mode) => mode === this.view.aggregation);
    /** @param {Card} roof @param {string[]} absent */
    const judgedBy = ({ isa, type, threads, frequency_hz }, absent) => {
      const query = { machine: machine.name, aggregation, isa, type, threads, frequency_hz };
      return this.#loadRuns(ids.map((run) => ({ ...query, run })), absent);
    };

    let loaded = await judgedBy(chooseRoof(machine.benchmarks, card)?.chosen ?? {}, missing);
    const choice = chooseRoof(machine.benchmarks, card, loaded.runs.find(({ roof }) => roof)?.roof);
    // The daemon pools frequencies, so a verdict could otherwise name a ceiling that is not drawn.
    if (choice && choice.options.frequency_hz.length > 1) loaded = await judgedBy(choice.set, []);
    return { card, machine, choice, ...loaded };
  }

  /** The timeline of the selected point's run, else of the first one shown. @param {Layer[]} layers */
  async #loadCourse(layers) {
    const shown = layers.flatMap(({ card, machine, runs }) =>
      card.hidden ? [] : runs.map(({ run }) => ({ machine: machine.name, run })),
    );
    const subject = shown.find(({ run }) => this.view.selected?.includes(run.id)) ?? shown[0];
    if (!subject) return undefined;
    const timeline = await this.#ask('timeline', { machine: subject.machine, run: subject.run.id });
    return { run: subject.run, timeline };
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
