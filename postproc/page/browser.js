// A table that sorts and searches, beside the details of its chosen row. The URL's fragment names that row.

/** Rows are drawn this many at a time, so that thousands cost nothing until they are asked for. */
const BATCH = 100;

/**
 * `key` is what to sort by; null goes last either way. A figure sorts downwards first.
 * @template Row
 * @typedef {{heading: string, key: (row: Row) => string | number | null | undefined,
 *            cell: (row: Row) => Child | Child[], kind?: 'name' | 'word' | 'rank'}} Column
 */

/** @template {{id: string}} Row */
class Browser {
    /**
     * @param {Row[]} rows @param {Column<Row>[]} columns
     * @param {(row: Row) => string} searchText @param {(row: Row) => HTMLElement} details
     */
    constructor(rows, columns, searchText, details) {
        this.rows = rows;
        this.columns = columns;
        this.searchText = searchText;
        this.details = details;
        /** @type {Map<Row, string>} */
        this.texts = new Map();
        /** Which rows to list while nothing is searched for. */
        this.listed = (/** @type {Row} */ _) => true;
        this.sorted = rows;
        this.matching = rows;
        /** @type {Row | undefined} */
        this.chosen = undefined;
        this.search = html('input', {
            type: 'search',
            'aria-label': 'Search objects',
            placeholder: 'Search (press /)',
        });
        this.headings = columns.map(column => this.heading(column));
        this.body = html('tbody');
        this.status = html('span', { role: 'status', class: 'note' });
        this.more = html('button', { type: 'button' }, 'Show more');
        this.pane = html('div', { id: 'details' });
        this.listen();
        this.filter();
        this.choose(this.named() ?? rows[0]);
    }

    /**
     * Leaves some rows out of the list, and gives the checkbox that brings them back.
     * @param {(row: Row) => boolean} isMinor
     * @param {string} label
     */
    setAside(isMinor, label) {
        const box = html('input', { type: 'checkbox' });
        box.addEventListener('change', () => this.filter());
        this.listed = (/** @type {Row} */ row) => box.checked || !isMinor(row);
        this.filter();
        return html('label', { class: 'note' }, box, label);
    }

    /** @param {...Child} footnotes */
    element(...footnotes) {
        const table = html(
            'table',
            { id: 'objects' },
            html('thead', {}, html('tr', {}, this.headings)),
            this.body,
        );
        const list = card(
            'Objects',
            this.search,
            html('div', { class: 'scroll' }, table),
            html('p', { class: 'bar' }, this.status, this.more),
            footnotes,
        );
        return html('div', { class: 'browser' }, list, this.pane);
    }

    listen() {
        this.search.addEventListener('input', () => this.filter());
        this.search.addEventListener('keydown', event => {
            if (event.key === 'Enter' || event.key === 'ArrowDown') {
                event.preventDefault();
                this.moveTo(0);
            }
        });
        this.more.addEventListener('click', () => this.moveTo(this.body.rows.length));
        this.body.addEventListener('keydown', event => this.step(event));
        window.addEventListener('hashchange', () => {
            const row = this.named();
            if (row) {
                this.choose(row);
                this.pane.scrollIntoView();
            }
        });
        document.addEventListener('keydown', event => {
            if (event.key === '/' && event.target !== this.search) {
                event.preventDefault();
                this.search.focus();
            }
        });
    }

    named() {
        return this.rows.find(row => `#${encodeURIComponent(row.id)}` === location.hash);
    }

    /** @param {Column<Row>} column */
    heading(column) {
        const button = html('button', { type: 'button' }, column.heading);
        const cell = html('th', { scope: 'col', class: column.kind ?? '' }, button);
        button.addEventListener('click', () => {
            const was = cell.getAttribute('aria-sort'),
                upwards = was ? was === 'descending' : Boolean(column.kind);
            this.headings.forEach(other => other.removeAttribute('aria-sort'));
            cell.setAttribute('aria-sort', upwards ? 'ascending' : 'descending');
            this.sort(column, upwards ? 1 : -1);
        });
        return cell;
    }

    /** @param {Column<Row>} column @param {number} direction */
    sort(column, direction) {
        const collator = new Intl.Collator('en', { numeric: true });
        const keyed = this.rows.map(row => ({ row, key: column.key(row) }));
        keyed.sort(({ key: a }, { key: b }) => {
            if (a == null || b == null) return Number(a == null) - Number(b == null);
            return direction * (typeof a === 'string' ? collator.compare(a, String(b)) : a - Number(b));
        });
        this.sorted = keyed.map(({ row }) => row);
        this.filter();
    }

    /** @param {Row} row @param {string} word */
    holds(row, word) {
        const text = this.texts.get(row) ?? this.searchText(row).toLowerCase();
        this.texts.set(row, text);
        return text.includes(word);
    }

    filter() {
        const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
        this.matching = this.sorted.filter(row =>
            words.length ? words.every(word => this.holds(row, word)) : this.listed(row),
        );
        this.body.replaceChildren();
        this.body.closest('.scroll')?.scrollTo(0, 0);
        this.extend();
        this.markChosen();
    }

    extend() {
        const from = this.body.rows.length;
        this.matching.slice(from, from + BATCH).forEach((row, i) => {
            const line = html(
                'tr',
                { tabindex: -1 },
                this.columns.map(column => html('td', { class: column.kind ?? '' }, column.cell(row))),
            );
            line.addEventListener('click', () => this.moveTo(from + i));
            this.body.append(line);
        });
        const shown = this.body.rows.length,
            all = this.matching.length;
        this.status.textContent = all ? `${countText(shown)} of ${countText(all)}` : 'No object matches.';
        this.more.hidden = shown === all;
    }

    /** @param {KeyboardEvent} event */
    step(event) {
        const at = [...this.body.rows].findIndex(line => line === event.target);
        const to = {
            ArrowDown: at + 1,
            ArrowUp: at - 1,
            PageDown: at + 10,
            PageUp: at - 10,
            Home: 0,
            End: this.body.rows.length - 1,
            Enter: at,
            ' ': at,
        }[event.key];
        if (to === undefined) return;
        event.preventDefault();
        this.moveTo(Math.max(0, Math.min(to, this.matching.length - 1)));
    }

    /** @param {number} index */
    moveTo(index) {
        const row = this.matching[index];
        if (!row) return;
        if (index >= this.body.rows.length) this.extend();
        this.choose(row);
        this.body.rows[index].focus();
        history.replaceState(null, '', `#${encodeURIComponent(row.id)}`);
    }

    /** @param {Row | undefined} row */
    choose(row) {
        this.chosen = row;
        this.pane.replaceChildren(row ? this.details(row) : '');
        this.markChosen();
    }

    /** Tab stops at one row only, and the arrows do the rest. */
    markChosen() {
        const lines = [...this.body.rows],
            chosen = lines.findIndex((_, i) => this.matching[i] === this.chosen);
        lines.forEach((line, i) => {
            line.setAttribute('aria-current', String(i === chosen));
            line.tabIndex = i === Math.max(chosen, 0) ? 0 : -1;
        });
    }
}
