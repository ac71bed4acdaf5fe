// Reads the data and draws the page.

/** Starts with the system's choice. */
function themeButton() {
    const button = html('button', { type: 'button', id: 'theme' });
    const apply = (/** @type {boolean} */ dark) => {
        document.documentElement.classList.toggle('dark', dark);
        button.textContent = dark ? 'Light theme' : 'Dark theme';
    };
    const system = matchMedia('(prefers-color-scheme: dark)');
    system.addEventListener('change', () => apply(system.matches));
    button.addEventListener('click', () => apply(!document.documentElement.classList.contains('dark')));
    apply(system.matches);
    return button;
}

/** @param {PageData} data */
function drawPage({ report, base, verdict }) {
    const command = `memwatch ${verdict?.kind ?? 'report'}`,
        program = baseName(report.program ?? '');
    document.title = `${program} \u00b7 ${command}`;
    document.body.append(
        html(
            'header',
            { class: 'bar' },
            html('h1', {}, program, ' ', html('span', { class: 'quiet' }, command)),
            themeButton(),
        ),
        html(
            'main',
            {},
            verdict ? verdictBody(verdict, base, report) : [reportBanner(report), ...reportBody(report)],
        ),
    );
}

drawPage(JSON.parse(document.getElementById('data')?.textContent ?? ''));
