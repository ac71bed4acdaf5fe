// The page of one run.

/** @param {RunReport} report */
function reportBanner({ verdict }) {
    if (!verdict) return null;
    if (verdict.worth_acting === null) return banner('unsure', verdict.summary);
    return banner(verdict.worth_acting ? 'bad' : 'good', verdict.summary);
}

/** @param {RunReport} report */
function processCard(report) {
    const busy = (report.process_list ?? []).filter(process => process.samples > 0);
    busy.sort((a, b) => b.samples - a.samples);
    return (
        busy.length > 1 &&
        card(
            'Processes',
            plainTable('Processes', [
                ['Program', 'Pid', 'Rank', 'Threads', 'Samples', 'Remote'],
                ...busy.map(process => [
                    `${baseName(process.program)} on ${process.host}`,
                    `${process.pid}`,
                    countText(process.rank),
                    countText(process.threads),
                    countText(process.samples),
                    shareText(remoteShare(process)),
                ]),
            ]),
        )
    );
}

/** @param {Item} item */
function needsAction(item) {
    return Boolean(item.action) && item.action !== 'none';
}

/** @param {Item} item */
function adviceBox(item) {
    return (
        item.advice.length > 0 &&
        html('div', { class: needsAction(item) ? 'advice bad' : 'advice' }, factList(item.advice))
    );
}

/** @param {RunReport} report @param {Item} item */
function itemCharts(report, item) {
    if (!report.addressed) return [note('No sample has a data address, so its use is not known.')];
    if (!item.map)
        return [
            note(
                item.samples
                    ? `Only the costliest objects have charts; 'memwatch show DIR ${item.id}' draws this one's.`
                    : 'No sample fell in this object.',
            ),
        ];
    return [
        part('Who uses which part, and where it lies', offsetMap(item)),
        part('When', timeline(item)),
        report.placement !== 'unknown' && part('Between nodes', nodeMatrix(report, item.matrix)),
    ];
}

/** @param {RunReport} report @param {Item} item */
function itemDetails(report, item) {
    return card(
        item.name,
        factList(item.facts),
        adviceBox(item),
        itemCharts(report, item),
        part('Lines', lineList(item)),
        part('Source', annotatedSource(report, item)),
        part('Call path, innermost first', callPath(report, item)),
    );
}

/** @param {RunReport} report @param {Item} item */
function itemText(report, item) {
    return [
        item.name,
        item.id,
        item.kind,
        item.action,
        item.variable,
        ...item.stack.map(index => report.frames[index].place),
        ...[...item.first_touch, ...item.access_lines].map(line => line.text),
    ].join('\n');
}

/** @param {RunReport} report @param {Item} item */
function nameCell(report, item) {
    const via = item.via !== undefined && `via ${report.frames[item.via].place}`;
    const about = [item.kind, item.variable, via];
    return [
        html('span', { class: 'clamped', title: item.name }, item.name),
        html('small', { class: 'clamped' }, about.filter(Boolean).join(' \u00b7 ')),
    ];
}

/** @param {RunReport} report @param {Item} item */
function samplesCell(report, { samples }) {
    if (!report.addressed) return DASH;
    return [countText(samples), html('small', {}, `${shareText(shareOf(samples, report.samples))} of run`)];
}

/** @param {RunReport} report */
function itemBrowser(report) {
    const ranks = new Map(report.objects.map((item, i) => [item, i + 1]));
    /** @type {Column<Item>[]} */
    const columns = [
        { heading: '#', kind: 'rank', key: item => ranks.get(item), cell: item => `${ranks.get(item)}` },
        { heading: 'Object', kind: 'name', key: item => item.name, cell: item => nameCell(report, item) },
        { heading: 'Bytes', key: item => item.bytes, cell: item => bytesText(item.bytes) },
        {
            heading: 'Samples',
            key: item => item.samples,
            cell: item => samplesCell(report, item),
        },
        { heading: 'Remote', key: remoteShare, cell: item => meter(remoteShare(item)) },
        {
            heading: 'Action',
            kind: 'word',
            key: item => (needsAction(item) ? item.action : null),
            cell: item => badge(item.action || DASH, needsAction(item) ? 'bad' : ''),
        },
    ];
    const unlisted = (report.sampled_objects ?? 0) + (report.idle_objects ?? 0) - report.objects.length;
    const idle = report.objects.filter(item => !item.samples).length;
    const browser = new Browser(
        report.objects,
        columns,
        item => itemText(report, item),
        item => itemDetails(report, item),
    );
    return browser.element(
        idle > 0 &&
            idle < report.objects.length &&
            browser.setAside(item => !item.samples, `List the ${countText(idle)} without samples too`),
        unlisted > 0 && note(`${countText(unlisted)} less costly objects are not on this page.`),
    );
}

/** @param {RunReport} report */
function reportBody(report) {
    return [
        sideBySide(
            card('This run', factList(report.trust)),
            card('All memory', factList(report.traffic), nodeMatrix(report, report.matrix)),
        ),
        itemBrowser(report),
        processCard(report),
    ];
}
