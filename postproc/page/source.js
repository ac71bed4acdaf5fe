// The lines that allocate, first touch and use an object: as a list, and marked in their source text.

const CONTEXT_LINES = 3;
/** Lines below this share of an object's samples are listed, but not marked in the source. */
const LEAST_MARKED = 0.02;

/** @param {Item} item */
function lineList(item) {
    /** @type {(label: string, lines: Line[]) => Fact[]} */
    const facts = (label, lines) =>
        lines.map((line, i) => ({
            label: i ? '' : label,
            text: `${shareText(shareOf(line.samples, item.samples))} ${line.text}`,
        }));
    return factList([...facts('First touch', item.first_touch), ...facts('Accessed at', item.access_lines)]);
}

/**
 * What to say of each line, by path and then by line number.
 * @param {RunReport} report
 * @param {Item} item
 */
function sourceMarks(report, item) {
    /** @type {Map<string, Map<number, HTMLElement[]>>} */
    const files = new Map();
    /** @type {(index: number | undefined, text: string, kind?: string) => void} */
    const mark = (index, text, kind = '') => {
        const { path, line } = report.frames[index ?? -1] ?? {};
        if (!path || !line || report.sources[path]?.[line] === undefined) return;
        const lines = files.get(path) ?? new Map();
        files.set(
            path,
            lines.set(line, [...(lines.get(line) ?? []), html('span', { class: `mark ${kind}` }, text)]),
        );
    };
    const matters = (/** @type {Line} */ line) => line.samples >= LEAST_MARKED * item.samples;
    mark(item.change, 'change this', 'change');
    mark(item.site, item.kind === 'global' ? 'declared' : 'allocated');
    for (const frame of new Set(item.first_touch.filter(matters).map(line => line.frame))) {
        const samples = sum(item.first_touch.filter(line => line.frame === frame).map(line => line.samples));
        mark(frame, `first touch ${shareText(shareOf(samples, item.samples))}`);
    }
    for (const line of item.access_lines.filter(matters)) {
        const remote = placed(line) ? `, ${shareText(remoteShare(line))} remote` : '';
        mark(line.frame, `${shareText(shareOf(line.samples, item.samples))} of samples${remote}`);
    }
    return files;
}

/** @param {string} path @param {Record<string, string>} texts @param {Map<number, HTMLElement[]>} marks */
function listing(path, texts, marks) {
    const near = (/** @type {number} */ number) =>
        [...marks.keys()].some(line => Math.abs(line - number) <= CONTEXT_LINES);
    const numbers = Object.keys(texts).map(Number).filter(near);
    const rows = numbers.map((number, i) =>
        html(
            'tr',
            {
                class: `${marks.has(number) ? 'marked' : ''} ${i && numbers[i - 1] < number - 1 ? 'gap' : ''}`,
            },
            html('th', { scope: 'row' }, `${number}`),
            html('td', {}, html('code', {}, texts[number]), marks.get(number)),
        ),
    );
    return html(
        'table',
        { class: 'listing' },
        html('caption', { title: path }, baseName(path)),
        html('tbody', {}, rows),
    );
}

/** @param {RunReport} report @param {Item} item */
function annotatedSource(report, item) {
    const listings = [...sourceMarks(report, item)].map(([path, marks]) =>
        listing(path, report.sources[path], marks),
    );
    return listings.length
        ? [...listings, note('The text is that of the files when this page was made.')]
        : [note('No source text. It takes a build with -g, and the files at their recorded paths.')];
}

/** @param {RunReport} report @param {Item} item */
function callPath(report, item) {
    return (
        item.stack.length > 0 &&
        html(
            'ol',
            { class: 'path' },
            item.stack.map(index => {
                const { place, path } = report.frames[index];
                return html('li', { class: index === item.site ? 'site' : '', title: path ?? '' }, place);
            }),
        )
    );
}
