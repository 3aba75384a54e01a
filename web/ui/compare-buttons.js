// The buttons that start, turn round and end the comparison of two runs.

import { comparablePair } from '../data/session.js';
import { runName } from '../model/format.js';
import { iconButton } from './widgets.js';

/** @import { Shell } from './shell.js' */

const RUNS_SEARCHED = 1000;

/** Plots the lone run beside the one before it, of the same application if there is one. @param {Shell} shell @param {Layer} layer */
async function compareWithEarlier(shell, layer) {
  const { session } = shell;
  const [{ run }] = layer.runs;
  const machine = layer.machine.name;
  const { runs } = await session.source.runs({ machine, limit: RUNS_SEARCHED });
  const earlier = runs.slice(runs.findIndex(({ id }) => id === run.id) + 1).filter(({ date }) => date <= run.date);
  const base = earlier.find(({ name }) => name === run.name) ?? earlier[0];
  if (!base) return shell.say({ text: `No run precedes ${runName(run)}. Tick the one to compare it with, and press Compare again.` });
  const cards = session.layers.map((other) => (other === layer ? { ...layer.card, machine, runs: [base.id, run.id] } : other.card));
  return session.changeView({ cards, base: 'older' });
}

/** @param {Shell} shell */
export function compareButtons(shell) {
  const { session } = shell;
  const { layers, view: { base } } = session;
  const withRuns = layers.filter(({ card, runs }) => !card.hidden && runs.length);
  const [layer] = withRuns;
  if (comparablePair(layers)) {
    return [
      base && iconButton('swap', 'Swap base and new', { class: 'bare', onclick: () => session.changeView({ base: base === 'older' ? 'newer' : 'older' }) }),
      iconButton('arrow', 'Compare', {
        title: 'What changed between the two plotted runs',
        'aria-pressed': !!base,
        onclick: () => session.changeView({ base: base ? undefined : 'older' }),
      }),
    ];
  }
  const isLone = withRuns.length === 1 && layer.runs.length === 1 && !layer.runs[0].run.live;
  return isLone && layer.machine.run_count > 1 && iconButton('arrow', 'Compare', {
    title: 'What changed since the run before. For another, tick two runs',
    onclick: () => shell.attempt(compareWithEarlier(shell, layer)),
  });
}
