// The pages of `diff` and `check`.

/** @type {Record<string, Tone | undefined>} */
const TONES = { regression: 'bad', worse: 'bad', pass: 'good', better: 'good', unsure: 'unsure' };
/** Most pressing first. */
const OUTCOMES = ['worse', 'unsure', 'better', 'same'];

/** @param {string} outcome */
function outcomeBadge(outcome) {
    return badge(outcome, TONES[outcome] ?? '');
}

/** @param {Finding} finding */
function findingItem({ outcome, id, subject, message, lines }) {
    return html(
        'li',
        {},
        outcomeBadge(outcome),
        ' ',
        id ? html('a', { href: `#${encodeURIComponent(id)}` }, subject) : subject,
        `: ${message}`,
        html('small', {}, lines.map(({ label, text }) => `${label} ${text}`).join(' \u00b7 ')),
    );
}

/** @param {Verdict} verdict */
function verdictBanner(verdict) {
    return banner(
        TONES[verdict.verdict] ?? 'unsure',
        verdict.summary,
        verdict.findings.length > 0 && html('ul', {}, verdict.findings.map(findingItem)),
        verdict.notes.map(note),
    );
}

/** @param {string} heading @param {RunReport} report */
function sideCard(heading, report) {
    return card(
        heading,
        factList([{ label: 'Compared', text: report.origin ?? '' }, ...report.trust, ...report.traffic]),
        nodeMatrix(report, report.matrix),
    );
}

/** @param {RunReport} report @param {?Side} side */
function itemOf(report, side) {
    return side && report.objects.find(item => item.id === side.id);
}

/**
 * One row a part, so that before and after stay level.
 * @param {RunReport[]} reports
 * @param {Pair} pair
 */
function pairDetails(reports, pair) {
    const items = [itemOf(reports[0], pair.base), itemOf(reports[1], pair.new)];
    /** @type {(heading: string, draw: (item: Item, report: RunReport) => Child) => Child} */
    const both = (heading, draw) => {
        const drawn = items.map((item, i) => item && draw(item, reports[i]));
        return (
            drawn.some(Boolean) &&
            part(
                heading,
                sideBySide(
                    ...drawn.map((content, i) =>
                        html(
                            'div',
                            {},
                            html('h4', {}, i ? 'After' : 'Before'),
                            content || note('Not known.'),
                        ),
                    ),
                ),
            )
        );
    };
    return card(
        pair.name,
        both('Figures', item => factList(item.facts)),
        both('Who uses which part, and where it lies', offsetMap),
        both('When', timeline),
        both('Between nodes', (item, report) => item.matrix && nodeMatrix(report, item.matrix)),
        both('Lines', lineList),
        both('Advice', adviceBox),
        items[1] && part('Source, after', annotatedSource(reports[1], items[1])),
    );
}

/** @param {Verdict} verdict @param {RunReport[]} reports */
function pairBrowser(verdict, reports) {
    const pairs = verdict.objects ?? [];
    const cells = new Map(pairs.map((pair, i) => [pair, verdict.table[i + 1]]));
    /** @type {(heading: string, figure: (side: Side) => number | null | undefined, show: typeof meter | typeof countText) => Column<Pair>} */
    const change = (heading, figure, show) => {
        const figures = (/** @type {Pair} */ pair) => [
            pair.base && figure(pair.base),
            pair.new && figure(pair.new),
        ];
        return {
            heading,
            key: pair =>
                figures(pair).every(value => value == null)
                    ? null
                    : (figures(pair)[1] ?? 0) - (figures(pair)[0] ?? 0),
            cell: pair => [show(figures(pair)[0]), ' \u2192 ', show(figures(pair)[1])],
        };
    };
    /** @type {Column<Pair>[]} */
    const columns = [
        {
            heading: 'Object',
            kind: 'name',
            key: pair => pair.name,
            cell: pair => html('span', { class: 'clamped' }, cells.get(pair)?.[0]),
        },
        {
            heading: 'Outcome',
            kind: 'word',
            key: pair => OUTCOMES.indexOf(pair.outcome),
            cell: pair => outcomeBadge(pair.outcome),
        },
        change('Samples', side => side.samples, countText),
        change('Remote samples', side => side.remote, countText),
        change('Remote share', side => side.remote_share?.value, meter),
        change('Busiest node', side => side.busiest_node?.value, shareText),
    ];
    const ordered = [...pairs].sort((a, b) => OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome));
    const browser = new Browser(
        ordered,
        columns,
        pair => [pair.name, pair.id, pair.outcome, pair.match].join('\n'),
        pair => pairDetails(reports, pair),
    ).element(
        note(
            'Columns sort by their change. Where a side pools runs, this table covers all and the rest of the page the first.',
        ),
    );
    browser.classList.add('stacked');
    return browser;
}

/** @param {Verdict} verdict @param {RunReport | undefined} base @param {RunReport} report */
function verdictBody(verdict, base, report) {
    if (!base)
        return [
            verdictBanner(verdict),
            card('Limits', plainTable('Limits', verdict.table)),
            ...reportBody(report),
        ];
    return [
        verdictBanner(verdict),
        sideBySide(sideCard('Before', base), sideCard('After', report)),
        pairBrowser(verdict, [base, report]),
    ];
}
