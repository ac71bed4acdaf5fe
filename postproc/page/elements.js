// Builds elements. Strings become text nodes, never markup.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
function filled(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
    for (const child of children.flat()) if (child) element.append(child);
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {...(Child | Child[])} children
 */
function html(tag, attributes = {}, ...children) {
    return filled(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {...(Child | Child[])} children */
function svg(tag, attributes, ...children) {
    return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {string} text */
function note(text) {
    return html('p', { class: 'note' }, text);
}

/** @param {string} heading @param {...(Child | Child[])} children */
function card(heading, ...children) {
    return html('section', { class: 'card' }, html('h2', {}, heading), ...children);
}

/**
 * A part of a card; nothing if it has no content.
 * @param {string} heading
 * @param {...(Child | Child[])} children
 */
function part(heading, ...children) {
    return children.flat().some(Boolean) && html('section', {}, html('h3', {}, heading), ...children);
}

/** @param {...Child} children */
function sideBySide(...children) {
    return html('div', { class: 'side-by-side' }, children);
}

/**
 * Keyboard users can scroll only what takes the focus.
 * @param {string} label
 * @param {Child} content
 */
function scrolling(label, content) {
    return html('div', { class: 'scroll', tabindex: 0, role: 'group', 'aria-label': label }, content);
}

/** @param {Fact[]} facts */
function factList(facts) {
    return (
        facts.length > 0 &&
        html(
            'dl',
            {},
            facts.flatMap(({ label, text }) => [
                label && html('dt', {}, label),
                html('dd', label === 'Warning' || text === 'incomplete' ? { class: 'warning' } : {}, text),
            ]),
        )
    );
}

/** @param {string} label @param {string[][]} rows The first has the headings. */
function plainTable(label, [headings, ...rows]) {
    return scrolling(
        label,
        html(
            'table',
            { class: 'plain' },
            html(
                'thead',
                {},
                html(
                    'tr',
                    {},
                    headings.map(text => html('th', { scope: 'col' }, text)),
                ),
            ),
            html(
                'tbody',
                {},
                rows.map(row =>
                    html(
                        'tr',
                        {},
                        row.map(text => html('td', {}, text)),
                    ),
                ),
            ),
        ),
    );
}

/** @typedef {'bad' | 'good' | 'unsure'} Tone Each has a sign as well as a colour. */

/** @param {Tone} tone @param {string} headline @param {...(Child | Child[])} children */
function banner(tone, headline, ...children) {
    return html('section', { class: `banner ${tone}`, id: 'verdict' }, html('h2', {}, headline), ...children);
}

/** @param {string} text @param {Tone | ''} tone */
function badge(text, tone) {
    return html('span', { class: tone ? `badge ${tone}` : 'quiet' }, text);
}
