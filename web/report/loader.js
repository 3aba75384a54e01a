// Starts the modules that an HTML report carries as text. A module without a URL of its own cannot
// import by a relative path, so each gets a name in an import map instead.
{
  /** @type {{files: Record<string, string>}} */
  const { files } = JSON.parse(document.getElementById('contents')?.textContent ?? '');
  const icon = `data:image/svg+xml,${encodeURIComponent(files['/icon.svg'])}`;

  /** @param {string} tag @param {object} properties */
  const add = (tag, properties) => document.head.append(Object.assign(document.createElement(tag), properties));

  /** @param {string} path */
  const moduleUrl = (path) => {
    const text = files[path]
      .replace(/'(\.\.?\/[\w./-]+\.js)'/g, (_, relative) => `'carm${new URL(relative, `file://${path}`).pathname}'`)
      .replaceAll("'icon.svg'", () => JSON.stringify(icon));
    return URL.createObjectURL(new Blob([text], { type: 'text/javascript' }));
  };

  const modules = Object.keys(files).filter((path) => path.endsWith('.js') && path !== '/libraries.js');
  const imports = Object.fromEntries(modules.map((path) => [`carm${path}`, moduleUrl(path)]));
  add('link', { rel: 'icon', href: icon });
  add('style', { textContent: files['/style.css'] + files['/report/report.css'] });
  add('script', { textContent: files['/libraries.js'] });
  add('script', { type: 'importmap', textContent: JSON.stringify({ imports }) });
  add('script', { type: 'module', src: imports['carm/report/main.js'] });
}
