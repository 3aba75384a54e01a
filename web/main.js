// The dashboard that carmd serves: it connects, sets up the pages, and keeps asking what is new.

import { Session } from './data/session.js';
import { connect } from './data/source.js';
import { BENCHMARK_FORM } from './jobs/benchmark-form.js';
import { JobPage } from './jobs/job-page.js';
import { PROFILE_FORM } from './jobs/profile-form.js';
import { decodeView } from './model/view.js';
import { h, render, sleep } from './ui/dom.js';
import { Importer } from './ui/importer.js';
import { loadSettings } from './ui/preferences.js';
import { RooflinePage } from './ui/roofline-page.js';
import { Shell } from './ui/shell.js';

const POLL_MS = { live: 200, idle: 500, hidden: 3000 };

/** @param {Session} session */
async function keepPolling(session) {
  document.onvisibilitychange = () => document.hidden || session.poll();
  for (;;) {
    await session.poll();
    await sleep(POLL_MS[document.hidden ? 'hidden' : session.live.length ? 'live' : 'idle']);
  }
}

async function start() {
  const { source, about } = await connect();
  const session = new Session(source, about, decodeView(location.hash), await loadSettings(source, about));
  const shell = new Shell(session);
  const importer = new Importer(shell);
  shell.actions.push(() => importer.button());
  shell.addPage(new RooflinePage(shell));
  shell.addPage(new JobPage(shell, BENCHMARK_FORM));
  shell.addPage(new JobPage(shell, PROFILE_FORM));
  keepPolling(session);
}

start().catch((error) => {
  const message = `The dashboard cannot start: ${error.message}`;
  render(/** @type {Element} */ (document.getElementById('notices')), h('p', { class: 'notice error' }, message));
});
