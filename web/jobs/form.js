// What describes a job's form, and how its values become the options of a command. No DOM.

/**
 * @typedef {object} Field
 * @property {string} name the command's option, without dashes
 * @property {string} label
 * @property {string} help
 * @property {'text' | 'words' | 'switch' | 'one' | 'some'} [kind] text, unless it is given
 * @property {string[]} [choices] for one or some
 * @property {Value} [initial] the command's own default
 * @property {string} [placeholder]
 * @property {boolean} [isApart] a key of the order, not an option
 * @property {(values: Values) => boolean} [appliesTo]
 *
 * @typedef {string | string[] | boolean} Value
 * @typedef {Record<string, Value>} Values
 *
 * @typedef {object} Form
 * @property {string} name of the command
 * @property {string} title
 * @property {string} help
 * @property {[string, string][]} guide headings with their texts
 * @property {(about: About) => Field[]} basic
 * @property {(about: About) => Record<string, Field[]>} advanced
 */

/** @param {About} about @returns {Field} */
export const outputFolderField = (about) => ({
  name: 'output_dir',
  label: 'Output directory',
  help: 'Leave it blank for the folder that this dashboard shows',
  placeholder: about.results_dir,
  isApart: true,
});

/** @type {Field} */
export const KEEP_ARTIFACTS_FIELD = {
  name: 'keep-artifacts', kind: 'switch', label: 'Keep artifacts', help: 'Keep the temporary folder',
};

/** @type {Field} */
export const VERBOSE_FIELD = {
  name: 'verbose', kind: 'one', label: 'Verbosity', help: '0 is quiet, and 4 tells everything', choices: ['0', '1', '2', '3', '4'], initial: '3',
};

/** The command's option that the field stands for; the program to profile is none. @param {Field} field */
export const optionOf = ({ name }) => (name === 'command' ? undefined : name.replace('_', '-'));

/** Why the field keeps the job from starting, if it does. The command would take an empty list for its default. @param {Field} field @param {Values} values */
export function problemOf({ name, kind, label, initial }, values) {
  const value = values[name];
  return kind === 'some' && initial && Array.isArray(value) && !value.length ? `${label} has none ticked; tick at least one` : '';
}

/** @param {Field} field @param {Value} value */
function optionWords({ name, kind, initial }, value) {
  if (!value || String(value) === String(initial)) return [];
  if (kind === 'switch') return [`--${name}`];
  const words = kind === 'words' ? String(value).split(/[\s,]+/) : [value].flat().map((word) => String(word).trim());
  const given = words.filter(Boolean);
  if (!given.length) return [];
  // Joined to its option, a value that starts with a dash is not taken for another option.
  return given.length === 1 && given[0].startsWith('-') ? [`--${name}=${given[0]}`] : [`--${name}`, ...given];
}

/** The body that starts a job. What the user left alone is left to the command. @param {Field[]} fields @param {Values} values */
export function orderOf(fields, values) {
  const used = fields.filter(({ appliesTo }) => appliesTo?.(values) ?? true);
  const apart = used.filter(({ isApart }) => isApart).map(({ name }) => [name, String(values[name] ?? '').trim()]);
  const options = used.flatMap((field) => (field.isApart ? [] : optionWords(field, values[field.name])));
  return { ...Object.fromEntries(apart), options };
}
