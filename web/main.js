// The dashboard that carmd serves: it connects, sets up the pages, and keeps asking what is new.

import { Session } from './data/session.js';
import { connect, Source } from './data/source.js';
import { BENCHMARK_FORM } from './jobs/benchmark-form.js';
import { JobPage } from './jobs/job-page.js';
import { PROFILE_FORM } from './jobs/profile-form.js';
import { decodeView, HOME_PAGE, viewOfSettings } from './model/view.js';
import { ParaverPage } from './paraver/page.js';
import { addressHasView } from './ui/address.js';
import { h, render, sleep } from './ui/dom.js';
import { Importer } from './ui/importer.js';
import { viewerSettings } from './ui/preferences.js';
import { RooflinePage } from './ui/roofline-page.js';
import { Shell } from './ui/shell.js';

const POLL_MS = { live: 200, idle: 500, hidden: 3000 };

/** @param {Session} session */
async function keepPolling(session) {
  document.onvisibilitychange = () => document.hidden || session.poll();
  for (;;) {
    await sleep(POLL_MS[document.hidden ? 'hidden' : session.live.length ? 'live' : 'idle']);
    await session.poll();
  }
}

/** @param {About} about @param {Settings} settings @returns {View} */
function firstView(about, settings) {
  if (addressHasView()) return decodeView(location.hash);
  return { ...decodeView(''), ...viewOfSettings(settings), page: about.has_trace ? 'paraver' : HOME_PAGE };
}

async function start() {
  const source = new Source(new URLSearchParams(location.search).get('token') ?? '');
  const status = source.status();
  const librariesRead = new Promise((resolve) => document.addEventListener('DOMContentLoaded', resolve));
  const [about, stored, listing] = await Promise.all([connect(source), source.settings(), source.machines(), status, librariesRead]);
  const settings = viewerSettings(stored, about);
  const session = new Session(source, about, firstView(about, settings), settings);
  const shell = new Shell(session);
  const importer = new Importer(shell);
  shell.actions.push(() => importer.button());
  shell.addPage(new RooflinePage(shell));
  if (about.has_trace) shell.addPage(new ParaverPage(shell));
  shell.addPage(new JobPage(shell, BENCHMARK_FORM));
  shell.addPage(new JobPage(shell, PROFILE_FORM));
  session.expectListing(listing);
  await session.poll(status);
  keepPolling(session);
}

start().catch((error) => {
  const message = `The dashboard cannot start: ${error.message}`;
  render(/** @type {Element} */ (document.getElementById('notices')), h('p', { class: 'notice error' }, message));
});
