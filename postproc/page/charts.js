// The node matrix, the thread-by-offset map and the timeline. No chart tells anything by hue alone.

const CHART = { width: 640, left: 96, right: 556 };
const NODE_COLOURS = 8;
/** Below this percentage, no one node is said to hold a column of the map. */
const MAJORITY = 70;

/** @param {[string, string][]} entries Each has a swatch's class and its meaning. */
function legend(entries) {
    return html(
        'p',
        { class: 'legend' },
        entries.map(([kind, text]) => html('span', {}, html('i', { class: `swatch ${kind}` }), text)),
    );
}

/**
 * A share as text and as a bar.
 * @param {number | null | undefined} share
 */
function meter(share) {
    return html(
        'span',
        { class: 'meter' },
        shareText(share),
        html('i', share == null ? { class: 'absent' } : { style: `--share:${100 * share}%` }),
    );
}

/** @param {string} kind @param {number} samples @param {number} total @param {number} most */
function matrixCell(kind, samples, total, most) {
    return html(
        'td',
        { class: kind, style: `--level:${samples / most}`, title: `${countText(samples)} samples` },
        samples ? shareText(samples / total) : '\u00b7',
    );
}

/** @param {RunReport} report @param {number[][] | undefined} matrix */
function nodeMatrix(report, matrix) {
    const nodes = report.topology ?? [],
        total = sum(matrix?.flat() ?? []);
    if (!matrix || !total || nodes.length !== matrix.length)
        return note('Where the pages lie is not known, so local cannot be told from remote.');
    const most = Math.max(...matrix.flat());
    const rows = matrix.map((cells, from) =>
        html(
            'tr',
            {},
            html('th', { scope: 'row' }, `threads on ${nodes[from].id}`),
            cells.map((samples, to) =>
                matrixCell(
                    nodes[to].tier ? 'other' : nodes[from].local_memory === nodes[to].id ? 'local' : 'remote',
                    samples,
                    total,
                    most,
                ),
            ),
        ),
    );
    const loads = nodes.map((_, to) =>
        matrixCell('other', sum(matrix.map(cells => cells[to])), total, total),
    );
    return html(
        'div',
        {},
        scrolling(
            'Node matrix',
            html(
                'table',
                { class: 'matrix' },
                html(
                    'thead',
                    {},
                    html(
                        'tr',
                        {},
                        html('th', { scope: 'row' }, 'pages on node'),
                        nodes.map(node =>
                            html('th', { scope: 'col' }, `${node.id}${node.tier ? ' (tier)' : ''}`),
                        ),
                    ),
                ),
                html('tbody', {}, rows),
                html('tfoot', {}, html('tr', {}, html('th', { scope: 'row' }, 'load'), loads)),
            ),
        ),
        legend([
            ['local outlined', 'local'],
            ['remote', 'remote'],
        ]),
    );
}

/** @param {string} label @param {number} height @param {...(Child | Child[])} children */
function chart(label, height, ...children) {
    return svg(
        'svg',
        { viewBox: `0 0 ${CHART.width} ${height}`, role: 'img', 'aria-label': label },
        ...children,
    );
}

/** @param {number} x @param {number} y @param {'start' | 'middle' | 'end'} anchor @param {string} text */
function chartText(x, y, anchor, text, kind = '') {
    return svg('text', { x, y, 'text-anchor': anchor, class: kind }, text);
}

/**
 * Labels spread evenly from the left edge to the right.
 * @param {number} y
 * @param {string[]} labels
 */
function axis(y, labels) {
    const last = labels.length - 1;
    return labels.map((text, i) =>
        chartText(
            CHART.left + ((CHART.right - CHART.left) * i) / last,
            y,
            i === 0 ? 'start' : i === last ? 'end' : 'middle',
            text,
        ),
    );
}

/**
 * @param {?number} node
 * @param {string} text
 * @param {{x: number, y: number, width: number, height: number}} box
 */
function nodeBox(node, text, box) {
    return svg(
        'g',
        {},
        svg('rect', { ...box, class: node === null ? 'node-mixed' : `node-${node % NODE_COLOURS}` }),
        chartText(box.x + box.width / 2, box.y + box.height / 2, 'middle', text, 'on-node'),
    );
}

/**
 * Neighbouring columns on one node are drawn as one box.
 * @param {OffsetMap} map
 * @param {number} y
 */
function pageStrip(map, y) {
    const step = (CHART.right - CHART.left) / map.columns;
    const owners = Array.from({ length: map.columns }, (_, i) => {
        const node = map.page_nodes?.[i] ?? null;
        return node === null || (map.page_node_percent?.[i] ?? 0) >= MAJORITY ? node : 'mixed';
    });
    const boxes = [];
    for (let from = 0, to = 0; from < owners.length; from = to) {
        const owner = owners[from];
        while (to < owners.length && owners[to] === owner) to++;
        const box = { x: CHART.left + from * step, y, width: (to - from) * step - 1, height: 19 };
        const wide = to - from > 3;
        if (owner === null)
            boxes.push(chartText(box.x + box.width / 2, y + 10, 'middle', wide ? 'not known' : '?'));
        else if (owner === 'mixed') boxes.push(nodeBox(null, wide ? 'mixed' : '~', box));
        else boxes.push(nodeBox(owner, wide ? `node ${owner}` : `${owner}`, box));
    }
    return [chartText(CHART.left - 6, y + 10, 'end', 'pages on'), ...boxes];
}

/**
 * @param {Thread} thread
 * @param {number[]} cells
 * @param {number} most
 * @param {number} y
 * @param {number} height
 */
function mapRow(thread, cells, most, y, height) {
    const step = (CHART.right - CHART.left) / cells.length,
        middle = y + height / 2,
        share = remoteShare(thread);
    return svg(
        'g',
        {},
        chartText(CHART.left - 28, middle, 'end', `thread ${thread.thread}`),
        thread.node !== null &&
            nodeBox(thread.node, `${thread.node}`, { x: CHART.left - 24, y, width: 20, height }),
        svg('rect', { x: CHART.left, y, width: CHART.right - CHART.left - 1, height, class: 'track' }),
        cells.map(
            (samples, i) =>
                samples > 0 &&
                svg(
                    'rect',
                    {
                        x: CHART.left + i * step,
                        y,
                        width: step - 1,
                        height,
                        class: 'heat',
                        'fill-opacity': 0.15 + (0.85 * samples) / most,
                    },
                    svg('title', {}, `thread ${thread.thread}: ${countText(samples)} samples`),
                ),
        ),
        chartText(CHART.right + 34, middle, 'end', shareText(share)),
        share !== null &&
            svg('rect', {
                x: CHART.right + 39,
                y: middle - 3,
                width: 44 * share,
                height: 6,
                class: 'remote',
            }),
    );
}

/** @param {Item} item */
function offsetMap({ map, threads, thread_count, largest_block, allocations }) {
    if (!map || !threads) return null;
    const pitch = threads.length > 16 ? 12 : 19,
        top = 42,
        bottom = top + pitch * threads.length;
    const most = Math.max(...map.rows.flat());
    const offsets = [0, 0.25, 0.5, 0.75, 1].map(share =>
        allocations === 1 && largest_block ? bytesText(share * largest_block) : shareText(share),
    );
    const busiest =
        (thread_count ?? 0) > threads.length
            ? `The ${threads.length} costliest of ${thread_count} threads. `
            : '';
    return html(
        'div',
        { class: 'map' },
        chart(
            'Samples by thread and by offset in the block, under the nodes of its pages',
            bottom + 18,
            pageStrip(map, 0),
            chartText(CHART.left - 3, top - 9, 'end', 'on node'),
            chartText(CHART.right + 8, top - 9, 'start', 'remote'),
            threads.map((thread, i) => mapRow(thread, map.rows[i], most, top + i * pitch, pitch - 1)),
            axis(bottom + 9, offsets),
        ),
        note(`${busiest}Across: the offset in the block. The strongest cell has ${countText(most)} samples.`),
    );
}

/** @param {Item} item */
function timeline(item) {
    if (!item.timeline) return null;
    const { from_s, to_s, samples, remote } = item.timeline;
    const top = 8,
        floor = 72,
        most = Math.max(1, ...samples),
        step = (CHART.right - CHART.left) / samples.length;
    const rest = item.local == null ? 'other' : 'local';
    /** @type {(i: number, from: number, to: number, kind: string) => Child} */
    const bar = (i, from, to, kind) =>
        to > from &&
        svg(
            'rect',
            {
                x: CHART.left + i * step,
                width: step - 1,
                class: kind,
                y: floor - ((floor - top) * to) / most,
                height: ((floor - top) * (to - from)) / most,
            },
            svg('title', {}, `${countText(samples[i])} samples, remote: ${countText(remote?.[i])}`),
        );
    const times = [0, 0.25, 0.5, 0.75, 1].map(
        share => `${Number((from_s + share * (to_s - from_s)).toPrecision(3))} s`,
    );
    const restText =
        item.samples === (item.local ?? 0) + (item.remote ?? 0) ? 'local' : 'local, in a tier or not placed';
    return html(
        'div',
        { class: 'timeline' },
        chart(
            'Samples over time',
            floor + 20,
            chartText(CHART.left - 6, top, 'end', `${countText(most)} samples`),
            svg('rect', {
                x: CHART.left,
                y: top,
                width: CHART.right - CHART.left - 1,
                height: floor - top,
                class: 'track',
            }),
            samples.flatMap((all, i) => [
                bar(i, 0, remote?.[i] ?? 0, 'remote'),
                bar(i, remote?.[i] ?? 0, all, rest),
            ]),
            axis(floor + 10, times),
        ),
        legend(
            remote
                ? [
                      ['remote', 'remote (below)'],
                      ['local', `${restText} (above)`],
                  ]
                : [['other', 'placement unknown']],
        ),
    );
}
