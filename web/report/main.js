// An HTML report: the dashboard's main page, on the one run that the file carries.

import { Session } from '../data/session.js';
import { runName } from '../model/format.js';
import { decodeView, viewOfSettings } from '../model/view.js';
import { addressHasView } from '../ui/address.js';
import { part } from '../ui/dom.js';
import { viewerSettings } from '../ui/preferences.js';
import { Shell } from '../ui/shell.js';
import { ReportPage } from './report-page.js';
import { StoredSource } from './stored-source.js';

const source = new StoredSource(JSON.parse(part(document, '#contents').textContent ?? '').data);
const about = await source.about();
const settings = viewerSettings({}, about);
// Its verdicts hold for one roof, whatever the address asks for.
const view = { ...decodeView(location.hash), ...(addressHasView() ? {} : viewOfSettings(settings)), cards: [{}] };
const session = new Session(source, about, view, settings);
const shell = new Shell(session);

document.title = `${runName(source.run)} · carm report`;
shell.addPage(new ReportPage(shell, source));
await session.poll();
