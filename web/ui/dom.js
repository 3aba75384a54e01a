// Describes elements, and brings the page in line with a description. Text only ever becomes text
// nodes. Elements are kept where they can be, so focus, scrolling and clicks survive a live update.

/** @typedef {{tag: string, props: Record<string, any>, children: unknown[]}} Description */

const SVG_TAGS = new Set(['svg', 'path', 'circle', 'polygon', 'line']);
const PROPERTIES = new Set(['value', 'checked']);
/** @type {WeakMap<Node, Record<string, any>>} */
const lastProps = new WeakMap();

/**
 * A child is a description, a text, a number, a list of those, or false or undefined for nothing.
 * @param {string} tag @param {Record<string, any>} [props] @param {unknown[]} children
 * @returns {Description}
 */
export const h = (tag, props = {}, ...children) => ({ tag, props, children });

/** @param {any} element @param {string} name @param {any} value @param {any} old */
function setProp(element, name, value, old) {
  if (name.startsWith('on')) {
    element[name] = value ?? null;
  } else if (PROPERTIES.has(name)) {
    if (element[name] !== (value ?? '')) element[name] = value ?? '';
  } else if (name === 'style') {
    // The content security policy refuses a style attribute.
    for (const key of Object.keys({ ...old, ...value })) element.style.setProperty(key, value?.[key] ?? '');
  } else if (value === undefined || (value === false && !name.startsWith('aria-'))) {
    element.removeAttribute(name);
  } else if (value !== old) {
    element.setAttribute(name, value);
  }
}

/** @param {ChildNode | undefined} node @param {any} wanted @returns {Node} */
function update(node, wanted) {
  if (!wanted?.tag) {
    const text = wanted === false ? '' : String(wanted ?? '');
    if (!(node instanceof Text)) return new Text(text);
    if (node.data !== text) node.data = text;
    return node;
  }
  const { tag, props, children } = /** @type {Description} */ (wanted);
  const isReusable = node instanceof Element && node.localName === tag && lastProps.get(node)?.type === props.type;
  const namespace = SVG_TAGS.has(tag) ? 'http://www.w3.org/2000/svg' : 'http://www.w3.org/1999/xhtml';
  const element = isReusable ? node : document.createElementNS(namespace, tag);
  const old = lastProps.get(element) ?? {};
  // A select needs its options before its value.
  render(element, children);
  for (const name of Object.keys({ ...old, ...props })) setProp(element, name, props[name], old[name]);
  lastProps.set(element, props);
  return element;
}

/** @param {Element} parent @param {unknown} children */
export function render(parent, children) {
  const existing = [...parent.childNodes];
  const wanted = [children].flat(Infinity);
  wanted.forEach((child, i) => {
    const node = update(existing[i], child);
    if (!existing[i]) parent.append(node);
    else if (node !== existing[i]) existing[i].replaceWith(node);
  });
  existing.slice(wanted.length).forEach((node) => node.remove());
}

/** @param {Element | Document} parent @param {string} selector of something that is there */
export const part = (parent, selector) => /** @type {HTMLElement} */ (parent.querySelector(selector));

/** @param {Event} event */
export const inputOf = (event) => /** @type {HTMLInputElement} */ (event.target);

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
