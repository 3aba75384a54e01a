// The view, to and from the fragment of a URL. Whatever a mangled link holds, the result is valid.

const TEXT_FIELDS = /** @type {const} */ (['machine', 'isa', 'type', 'ratio']);
const NUMBER_FIELDS = /** @type {const} */ (['threads', 'frequency_hz']);
const LIST_FIELDS = /** @type {const} */ (['operations', 'runs']);
const BURST_NUMBERS = /** @type {const} */ (['from_s', 'to_s', 'min_intensity', 'min_duration_s', 'semantic', 'burst', 'fit', 'export_all']);
const VIEW_TEXTS = /** @type {const} */ (['followed', 'aggregation', 'roofline', 'selected', 'panel', 'sort', 'side', 'rank']);
/** The settings that change what is plotted, and so belong to the view, by their fields there. */
export const VIEW_SETTINGS = /** @type {const} */ ([['normalize', 'normalize_by_threads'], ['mixed', 'show_mixed_benchmarks']]);
export const CARDS_MAX = 10;
export const HOME_PAGE = 'roofline';

/** A card's fields are `isa` for the first, `isa2` for the second, and so on. @param {number} index */
const suffixOf = (index) => (index ? String(index + 1) : '');

/** @param {Bounds} [zoom] */
const roundZoom = (zoom) => zoom?.map((bound) => Number(bound.toPrecision(6)));

/** @param {View} view */
export function encodeView(view) {
  const { page, cards, zoom, base, opened = [], bursts = {} } = view;
  const fields = new URLSearchParams();
  /** @param {string} key @param {unknown} value */
  const put = (key, value) => value !== undefined && fields.set(key, String(value));

  put('page', page === HOME_PAGE ? undefined : page);
  put('roofs', cards.length > 1 ? cards.length : undefined);
  cards.forEach((card, index) => {
    for (const field of [...TEXT_FIELDS, ...NUMBER_FIELDS, ...LIST_FIELDS]) {
      put(field + suffixOf(index), card[field]);
    }
    put(`hidden${suffixOf(index)}`, card.hidden ? 1 : undefined);
  });
  for (const field of VIEW_TEXTS) put(field, view[field]);
  for (const [field] of VIEW_SETTINGS) put(field, view[field] ? 1 : undefined);
  put('zoom', roundZoom(zoom));
  put('base', base);
  for (const key of opened) fields.append('open', key);
  for (const field of BURST_NUMBERS) put(field, bursts[field]);
  put('coloring', bursts.coloring);
  put('burst_zoom', roundZoom(bursts.zoom));
  return fields.toString().replaceAll('%2C', ',').replaceAll('%3A', ':').replaceAll('%2F', '/');
}

/** @param {URLSearchParams} fields @param {string} suffix */
function decodeCard(fields, suffix) {
  /** @type {Card} */
  const card = {};
  for (const field of TEXT_FIELDS) {
    const text = fields.get(field + suffix);
    if (text) card[field] = text;
  }
  for (const field of NUMBER_FIELDS) {
    const number = parseFloat(fields.get(field + suffix) ?? '');
    if (Number.isFinite(number)) card[field] = number;
  }
  for (const field of LIST_FIELDS) {
    const text = fields.get(field + suffix);
    if (text !== null) card[field] = [...new Set(text.split(',').filter(Boolean))];
  }
  if (fields.has(`hidden${suffix}`)) card.hidden = true;
  return card;
}

/** @param {string | null} text @returns {Bounds | undefined} */
function decodeZoom(text) {
  const [left, right, bottom, top] = (text ?? '').split(',').map(Number);
  const isValid = left > 0 && right > left && bottom > 0 && top > bottom && right + top < 1e30;
  return isValid ? [left, right, bottom, top] : undefined;
}

/** @param {URLSearchParams} fields @returns {BurstView | undefined} */
function decodeBursts(fields) {
  const numbers = BURST_NUMBERS.map((field) => /** @type {const} */ ([field, parseFloat(fields.get(field) ?? '')]))
    .filter(([field, number]) => number >= 0 && number < Infinity && (field !== 'burst' || Number.isInteger(number)));
  const others = Object.entries({ coloring: fields.get('coloring'), zoom: decodeZoom(fields.get('burst_zoom')) });
  const given = [...numbers, ...others.filter(([, value]) => value)];
  return given.length ? Object.fromEntries(given) : undefined;
}

/** @param {string} fragment @returns {View} */
export function decodeView(fragment) {
  const fields = new URLSearchParams(fragment.replace(/^#/, ''));
  const length = Math.min(Math.max(parseInt(fields.get('roofs') ?? '') || 1, 1), CARDS_MAX);
  return {
    page: fields.get('page') ?? HOME_PAGE,
    cards: Array.from({ length }, (_, index) => decodeCard(fields, suffixOf(index))),
    ...Object.fromEntries(VIEW_TEXTS.flatMap((field) => (fields.has(field) ? [[field, fields.get(field)]] : []))),
    ...Object.fromEntries(VIEW_SETTINGS.flatMap(([field]) => (fields.get(field) === '1' ? [[field, true]] : []))),
    zoom: decodeZoom(fields.get('zoom')),
    opened: fields.has('open') ? [...new Set(fields.getAll('open'))] : undefined,
    base: /** @type {const} */ (['older', 'newer']).find((which) => which === fields.get('base')),
    bursts: decodeBursts(fields),
  };
}

/** The view's fields for those of the settings that belong to it. @param {Partial<Settings>} settings @returns {Partial<View>} */
export const viewOfSettings = (settings) =>
  Object.fromEntries(VIEW_SETTINGS.filter(([, key]) => key in settings).map(([field, key]) => [field, settings[key]]));

/** The view with today's machines and runs, which newer runs then leave alone. @param {View} view @param {Layer[]} layers @returns {View} */
export function pinnedView(view, layers) {
  const cards = layers.map(({ card, machine, runs }) => ({ ...card, machine: machine.name, runs: runs.map(({ run }) => run.id) }));
  return { ...view, cards, followed: undefined };
}
