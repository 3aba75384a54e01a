// The job pages' fields against the commands that they fill in.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import test from 'node:test';

import { BENCHMARK_FORM } from '../../web/jobs/benchmark-form.js';
import { PROFILE_FORM } from '../../web/jobs/profile-form.js';
import { CARM } from '../api/service.js';

const ABOUT = { isas: [], data_types: [], aggregations: [], recorded_aggregations: [], metrics: [] };

for (const form of [BENCHMARK_FORM, PROFILE_FORM]) {
  test(`each field of the ${form.title} page is an option, and shows its default`, () => {
    const help = execFileSync(CARM, [form.name, '--help'], { encoding: 'utf8' }).split(/^ {2}(?:-\w, )?--/m);
    const fields = [form.basic(ABOUT), Object.values(form.advanced(ABOUT))].flat(2).filter(({ isApart }) => !isApart);
    for (const { name, placeholder, initial } of fields) {
      const text = help.find((entry) => entry.split(/\s/)[0] === name);
      assert.ok(text, `carm ${form.name} has no --${name}`);
      const shown = [initial ?? placeholder ?? []].flat().join(' ');
      const fallback = /\(default: ([\d.: ]+|\w+)\)/.exec(text)?.[1];
      if (shown && fallback && fallback !== 'any') assert.equal(shown, fallback, name);
    }
  });
}
