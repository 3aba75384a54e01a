// A run's time in MPI and in OpenMP, as carm report ends with it.

import { count, duration, percent } from '../model/format.js';
import { h } from './dom.js';
import { plainTable } from './widgets.js';

/** @param {{rank: number, host: string}} one */
const rankCell = ({ rank, host }) => [String(rank), ' ', h('small', {}, host)];

/** @param {MpiTime} mpi */
function mpiCard(mpi) {
  const { ranks, calls, by_rank } = mpi;
  return h('section', { class: 'card parallel-time', 'aria-label': 'Time in MPI' },
    h('h3', {}, 'Time in MPI'),
    h('p', {}, `A rank spends ${duration(mpi.seconds)} in its calls on average. Of that, ${duration(mpi.waiting_for_slowest_seconds)} is waiting `,
      `for the slowest rank, which is ${mpi.slowest_rank} on ${mpi.slowest_host}. MPI’s start and end take ${duration(mpi.start_seconds)} more.`),
    h('p', {}, `Load balance is ${percent(mpi.load_balance)}, and communication efficiency ${percent(mpi.communication_efficiency)}.`),
    plainTable('MPI by call', ['Call', 'Mean', 'Most', 'On rank'],
      calls.map((call) => [call.name, duration(call.mean_seconds), duration(call.most_seconds), String(call.most_rank)])),
    plainTable('MPI by rank', ['Rank', 'In MPI', 'Useful', h('span', { title: 'The part of the useful time in which it was asleep or preempted' }, 'Off CPU')],
      by_rank.map((one) => [rankCell(one), ...[one.seconds, one.useful_seconds, one.off_cpu_seconds].map(duration)])),
    by_rank.length < ranks && h('p', { class: 'muted' }, `These are the slowest and the fastest of ${count(ranks)} ranks.`));
}

/** @param {OpenmpTime} openmp */
function openmpCard({ ranks, by_rank }) {
  /** @param {OpenmpTime['by_rank'][0]} team */
  const teamTable = (team) => plainTable(`OpenMP on rank ${team.rank}`, [[`Rank ${team.rank} on ${team.host}`], `${team.threads} threads`], [
    ['Work', duration(team.work_seconds)],
    ['In barriers', duration(team.barrier_seconds)],
    ['Other waiting in OpenMP', duration(team.other_seconds)],
    ['Off the CPU', duration(team.off_cpu_seconds)],
    ['Load balance', percent(team.load_balance)],
  ]);
  return h('section', { class: 'card parallel-time', 'aria-label': 'Time in OpenMP' },
    h('h3', {}, 'Time in OpenMP'),
    h('p', {}, 'These are the mean times of a rank’s threads. One that sleeps while it waits is off the CPU.'),
    by_rank.map(teamTable),
    by_rank.length < ranks && h('p', { class: 'muted' }, `These have the worst balance of ${count(ranks)} ranks.`));
}

/** @param {Pick<RunPoints, 'mpi' | 'openmp'>} run */
export const parallelTimeCards = ({ mpi, openmp }) => [mpi && mpiCard(mpi), openmp && openmpCard(openmp)];
