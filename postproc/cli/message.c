#include "cli/message.h"

#include <stdio.h>
#include <unistd.h>

#define PROGRESS_AFTER_US 700000
#define PROGRESS_EVERY_US 100000

bool mw_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(MW_ERROR, 0, format, arguments));
    va_end(arguments);
    return false;
}

void mw_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = mw_printable(text, -1);
    mw_progress(nullptr, 0);
    fprintf(stderr, "memwatch: %s\n", printable);
}

char *mw_printable(const char *text, gssize bytes)
{
    char *valid = g_utf8_make_valid(text, bytes), *out = valid;
    for (const char *at = valid, *next; *at; at = next) {
        next = g_utf8_next_char(at);
        gunichar character = g_utf8_get_char(at);
        if (character >= 0x20 && (character < 0x7f || character > 0x9f))
            out += g_unichar_to_utf8(character, out);
        else
            *out++ = '?';
    }
    *out = '\0';
    return valid;
}

void mw_progress(const char *step, double fraction)
{
    static gint64 due_us;
    static bool shown;
    if (!step) {
        if (shown)
            fputs("\r\033[K", stderr);
        shown = false;
        return;
    }
    gint64 now_us = g_get_monotonic_time();
    if (!due_us)
        due_us = isatty(STDERR_FILENO) ? now_us + PROGRESS_AFTER_US : G_MAXINT64;
    if (now_us < due_us)
        return;
    due_us = now_us + PROGRESS_EVERY_US;
    shown = true;
    fprintf(stderr, "\rmemwatch: %s %.0f%%\033[K", step, 100 * fraction);
}
