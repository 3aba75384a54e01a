import js from '@eslint/js';
import globals from 'globals';

const markupSinks = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
  property,
  message: 'Names from result files must stay text; use h() and render() of ui/dom.js.',
}));

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'prefer-const': 'error', 'no-var': 'error', 'max-lines': ['error', 400] } },
  {
    files: ['web/**'],
    languageOptions: { globals: { ...globals.browser, Chart: 'readonly' } },
    rules: { 'no-restricted-properties': ['error', ...markupSinks], 'no-restricted-globals': ['error', 'fetch'] },
  },
  { files: ['web/data/source.js'], rules: { 'no-restricted-globals': 'off' } },
  { files: ['test/**'], languageOptions: { globals: { ...globals.node, ...globals.browser, Chart: 'readonly' } } },
];
