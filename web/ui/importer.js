// Imports a machine's folder, or a folder of those, that is dropped on the page or picked.

import { amount, counted, problemText } from '../model/format.js';
import { HOME_PAGE } from '../model/view.js';
import { h, inputOf, part } from './dom.js';
import { iconButton } from './widgets.js';

/** @typedef {{machine: string, file: File}} Upload */

const RESULT_FILES = ['benchmarks.jsonl', 'applications.jsonl'];
const DEPTH_MAX = 2; // folders above a result file

/** @param {FileSystemDirectoryEntry} folder */
async function entriesOf(folder) {
  const reader = folder.createReader();
  /** @type {FileSystemEntry[]} */
  const entries = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return entries;
    entries.push(...batch);
  }
}

/** @param {FileSystemEntry} entry @param {string[]} parents @returns {Promise<Upload[]>} */
async function uploadsIn(entry, parents) {
  if (entry.isDirectory) {
    const entries = parents.length < DEPTH_MAX ? await entriesOf(/** @type {any} */ (entry)) : [];
    return (await Promise.all(entries.map((child) => uploadsIn(child, [entry.name, ...parents])))).flat();
  }
  if (!parents.length || !RESULT_FILES.includes(entry.name)) return [];
  const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
  return [{ machine: parents[0], file }];
}

/** @param {File} file of a picked folder @returns {Upload[]} */
function pickedUpload(file) {
  const [, ...parents] = file.webkitRelativePath.split('/').reverse();
  return RESULT_FILES.includes(file.name) && parents.length <= DEPTH_MAX ? [{ machine: parents[0], file }] : [];
}

export class Importer {
  /** @param {import('./shell.js').Shell} shell */
  constructor(shell) {
    this.shell = shell;
    const { body } = document;
    document.ondragover = (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      body.classList.add('dropping');
    };
    document.ondragleave = (event) => void (event.relatedTarget || body.classList.remove('dropping'));
    document.ondrop = (event) => {
      body.classList.remove('dropping');
      const entries = [...(event.dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
      if (!entries.length) return;
      event.preventDefault();
      const found = Promise.all(entries.map((entry) => uploadsIn(entry, [])));
      shell.attempt(found.then((uploads) => this.#import(uploads.flat())));
    };
  }

  button() {
    /** @param {Event} event */
    const onchange = (event) => {
      const input = inputOf(event);
      this.shell.attempt(this.#import([...(input.files ?? [])].flatMap(pickedUpload)));
      input.value = '';
    };
    return this.shell.session.about.is_owner && [
      h('input', { id: 'folder-picker', type: 'file', webkitdirectory: true, hidden: true, onchange }),
      iconButton('folder', 'Import', {
        class: 'quiet',
        title: 'Add the results of other machines: pick their folder, or drop it on the page',
        onclick: () => part(document, '#folder-picker').click(),
      }),
    ];
  }

  /** @param {Upload} upload */
  async #send({ machine, file }) {
    const { source, about } = this.shell.session;
    if (file.size <= about.import_limit_bytes) return source.importFile(machine, file);
    throw new Error(`over the limit of ${amount(about.import_limit_bytes, 'B')}; copy it into ${about.results_dir} instead`);
  }

  /** @param {Upload[]} uploads */
  async #import(uploads) {
    const { session } = this.shell;
    if (!session.about.is_owner) throw new Error('This link is read-only. To import, open the URL that carm gui printed.');
    if (!uploads.length) {
      throw new Error(`Nothing to import. Choose a folder that holds ${RESULT_FILES.join(' or ')}, or a folder of such folders.`);
    }
    const [machines, details] = [new Set(), /** @type {string[]} */ ([])];
    let [added, duplicates] = [0, 0];
    /** @type {{machine: string, id?: string, isNew: boolean}[]} */
    const brought = [];
    for (const upload of uploads) {
      try {
        const report = await this.#send(upload);
        machines.add(upload.machine);
        brought.push({ machine: upload.machine, id: report.newest_run, isNew: report.added > 0 });
        added += report.added;
        duplicates += report.duplicates;
        details.push(...report.problems.map(problemText));
      } catch (error) {
        details.push(`${upload.machine}/${upload.file.name}: ${/** @type {Error} */ (error).message}`);
      }
    }
    await session.poll();
    const known = brought.filter(({ machine }) => session.machines.some(({ name }) => name === machine));
    const shown = known.find(({ id, isNew }) => id && isNew) ?? known.find(({ isNew }) => isNew) ?? known.find(({ id }) => id);
    if (shown) await session.changeView({ ...session.showing(shown.machine, shown.id), page: HOME_PAGE });
    const old = duplicates ? `; ${counted(duplicates, 'record')} already here` : '';
    const text = `Imported ${counted(added, 'new record')} of ${counted(machines.size, 'machine')}${old}.`;
    this.shell.say({ text, details, isError: details.length > 0 });
  }
}
