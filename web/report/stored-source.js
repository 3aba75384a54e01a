// Stands in for carmd, with the answers that the report carries.

import { ApiError, Source } from '../data/source.js';
import { counted } from '../model/format.js';

const NOT_FOUND = 404;

export class StoredSource extends Source {
  /** @param {ReportData} data */
  constructor(data) {
    super('');
    this.data = data;
    // To the page, the report's own aggregation is the one that the run was recorded with.
    this.run = { ...data.analyses[0].run, aggregation: data.analyses[0].aggregation };
  }

  /** @param {unknown} [aggregation] */
  analysis(aggregation) {
    const { analyses } = this.data;
    return analyses.find((one) => one.aggregation === aggregation) ?? analyses[0];
  }

  /** @param {Query} query @returns {RunPoints} */
  #points({ aggregation }) {
    const analysis = this.analysis(aggregation);
    const cut = `This file leaves out the ${counted(analysis.left_out, 'point')} that would save least; carm gui shows all.`;
    return {
      ...analysis,
      run: { ...this.run, warnings: [...(this.run.warnings ?? []), ...(analysis.left_out ? [cut] : [])] },
      aggregations: this.data.analyses.map((one) => one.aggregation),
      points: analysis.points
        .map((point) => ({ ...point, has_callers: !!point.callers, has_listing: !!point.listing }))
        .sort((a, b) => a.index - b.index),
      total: analysis.points.length,
      binned: false,
    };
  }

  /** @override @param {string} _method @param {string} route @param {Query} [query] @returns {Promise<any>} */
  async call(_method, route, query = {}) {
    const { data: { version, quality, benchmarks, analyses, listings }, run } = this;
    const point = () => this.analysis(query.aggregation).points.find(({ index }) => index === query.point);
    /** @type {Record<string, () => unknown>} */
    const answers = {
      about: () => ({ version, quality, is_owner: false, aggregations: analyses.map((one) => one.aggregation) }),
      status: () => ({ live: [], revision: run.id }),
      machines: () => ({ machines: [{ name: run.machine, benchmarks, run_count: 1, newest_run: run }], problems: [] }),
      runs: () => ({ runs: [run], total: 1 }),
      points: () => this.#points(query),
      breakdown: () =>
        this.analysis(query.aggregation).points.find(({ name }) => name === (query.region ?? name))?.breakdown,
      callers: () => point()?.callers,
      listing: () => listings[point()?.listing ?? ''],
      timeline: () => ({ kind: 'none', series: [] }),
    };
    const answer = answers[route]?.();
    if (!answer) throw new ApiError(`a report has no such ${route}; open the run with carm gui`, NOT_FOUND);
    return answer;
  }
}
