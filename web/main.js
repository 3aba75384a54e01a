// The dashboard that carmd serves: it connects, sets up the pages, and keeps asking what is new.

import { Session } from './data/session.js';
import { connect } from './data/source.js';
import { decodeView, HOME_PAGE } from './model/view.js';
import { h, render, sleep } from './ui/dom.js';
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

/** What the first plot need not wait for. @param {Shell} shell */
async function addTools(shell) {
  const [{ Importer }, { JobPage }, { BENCHMARK_FORM }, { PROFILE_FORM }] = await Promise.all([
    import('./ui/importer.js'),
    import('./jobs/job-page.js'),
    import('./jobs/benchmark-form.js'),
    import('./jobs/profile-form.js'),
  ]);
  const importer = new Importer(shell);
  shell.actions.push(() => importer.button());
  shell.addPage(new JobPage(shell, BENCHMARK_FORM));
  shell.addPage(new JobPage(shell, PROFILE_FORM));
}

async function start() {
  const { source, about } = await connect();
  const session = new Session(source, about, decodeView(location.hash), await loadSettings(source, about));
  const shell = new Shell(session);
  shell.addPage(new RooflinePage(shell));
  if (session.view.page === HOME_PAGE) await session.poll();
  await addTools(shell);
  shell.update();
  keepPolling(session);
}

start().catch((error) => {
  const message = `The dashboard cannot start: ${error.message}`;
  render(/** @type {Element} */ (document.getElementById('notices')), h('p', { class: 'notice error' }, message));
});
