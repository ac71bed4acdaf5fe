#include "cli/output.h"

#include "cli/message.h"

#include <errno.h>
#include <unistd.h>

FILE *mw_output_open(const char *path, GError **error)
{
    mw_progress(nullptr, 0);
    FILE *out = !path || g_str_equal(path, "-") ? stdout : fopen(path, "we");
    if (!out)
        mw_fail(error, "cannot write %s: %s; name another file with -o", path, g_strerror(errno));
    return out;
}

bool mw_output_close(FILE *out, const char *path, GError **error)
{
    bool is_file = out != stdout;
    bool failed = fflush(out) != 0 || ferror(out);
    int cause = errno;
    clearerr(out);
    if (is_file && fclose(out) != 0 && !failed) {
        failed = true;
        cause = errno;
    }
    if (!failed || cause == EPIPE)
        return true;
    return mw_fail(error, "cannot write %s: %s; free some space or write elsewhere",
                   is_file ? path : "standard output", g_strerror(cause));
}

bool mw_output_has_colour(FILE *out)
{
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(fileno(out)) && !(refusal && *refusal) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}
