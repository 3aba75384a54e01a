// The part of a view that belongs to the runs that it shows, and ends with them. No DOM.

/** These mean nothing once any of the plotted runs comes or goes. */
const OF_THE_PLOT = /** @type {const} */ (['zoom', 'selected', 'panel', 'opened', 'base', 'rank']);
/** These also suit a run that is added beside the first. */
const OF_A_RUN = /** @type {const} */ (['aggregation', 'roofline', 'sort']);

/** @param {View} view */
export const hasRunState = (view) => [...OF_THE_PLOT, ...OF_A_RUN].some((key) => view[key] !== undefined);

/** @template {Partial<View>} V @param {V} view @param {boolean} [keepsARun] of those that it showed @returns {V} */
export function withoutRunState(view, keepsARun = false) {
  const keys = [...OF_THE_PLOT, ...(keepsARun ? [] : OF_A_RUN), 'followed'];
  return { ...view, ...Object.fromEntries(keys.map((key) => [key, undefined])) };
}

/**
 * The view for other cards than it had.
 * @param {View} view @param {{machine?: string, runs: string[]}[]} before what each card showed
 * @param {{machine?: string, runs: string[]}[]} after
 */
export function forOtherCards(view, before, after) {
  /** @param {typeof before} cards */
  const subjectOf = (cards) => [...new Set(cards.flatMap(({ machine, runs }) => [machine, ...runs]))].sort().join('/');
  if (subjectOf(before) === subjectOf(after)) return view;
  const shown = before.flatMap(({ runs }) => runs);
  return withoutRunState(view, after.some(({ runs }) => runs.some((id) => shown.includes(id))));
}
