import assert from 'node:assert/strict';
import test from 'node:test';

import { shortCodeNames } from '../../web/model/code-names.js';

test('a short name keeps the class and the function', () => {
  for (const [name, shortName, loop] of [
    ['dgemm_kernel'], ['(other)'], ['(off the CPU)'], ['(MPI and OpenMP libraries)'], ['libfoo.so+0x1a20'], ['twin [libnames.so names.cpp]'], ['broken<int'],
    ['LAMMPS_NS::PairLJCut::compute(int, int)', 'PairLJCut::compute'],
    ['unsigned long a::Grid<std::pair<int, int> >::relax<3>(void (*)(int)) const loop at a.cpp:7', 'Grid<…>::relax<…>', 'a.cpp:7'],
    ['a::Vec::operator()(int) const', 'Vec::operator()'],
    ['a::Vec::operator<(a::Vec const&)', 'Vec::operator<'],
    ['a::Ptr<int>::operator->()', 'Ptr<…>::operator->'],
    ['operator new(unsigned long)', 'operator new'],
    ['(anonymous namespace)::step[abi:cxx11](double) [clone ._omp_fn.0]', 'step [clone ._omp_fn.0]'],
    ['a::run(int)::{lambda(long)#1}::operator()(long) const', '{lambda#1}::operator()'],
  ]) assert.deepEqual(shortCodeNames([name]), [{ shortName: shortName ?? name, loop }]);
});

test('overloads keep their whole names, but two loops of one function do not', () => {
  const names = ['f<int>()', 'f<float>()', 'g(int) loop at a.c:1', 'g(int) loop at a.c:9'];
  assert.deepEqual(shortCodeNames(names).map(({ shortName }) => shortName), ['f<int>()', 'f<float>()', 'g', 'g']);
});
