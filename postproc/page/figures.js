// Figures as text, spelled as in the terminal. What was not measured is a dash.

const DASH = '\u2013';
const GROUPED = new Intl.NumberFormat('en-US');

/** @param {number | null | undefined} count */
function countText(count) {
    return count == null ? DASH : GROUPED.format(count);
}

/** @param {number | null | undefined} bytes */
function bytesText(bytes) {
    if (bytes == null) return DASH;
    const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
    let unit = 0;
    for (; bytes >= 999.5 && unit + 1 < units.length; unit++) bytes /= 1024;
    return `${bytes.toFixed(unit && bytes < 9.95 ? 1 : 0)} ${units[unit]}`;
}

/**
 * Never rounds to none or all.
 * @param {number | null | undefined} share
 */
function shareText(share) {
    if (share == null) return DASH;
    if (share > 0 && share < 0.005) return '<1%';
    return `${Math.round(100 * (share < 1 ? Math.min(share, 0.99) : share))}%`;
}

/** @param {number} some @param {number} all */
function shareOf(some, all) {
    return all > 0 ? some / all : null;
}

/** @param {Counts} counts */
function placed(counts) {
    return (counts.local ?? 0) + (counts.remote ?? 0) + (counts.tier ?? 0);
}

/** @param {Counts} counts */
function remoteShare(counts) {
    return shareOf(counts.remote ?? 0, placed(counts));
}

/** @param {number[]} numbers */
function sum(numbers) {
    return numbers.reduce((total, number) => total + number, 0);
}

/** @param {string} path */
function baseName(path) {
    return path.slice(path.lastIndexOf('/') + 1);
}
