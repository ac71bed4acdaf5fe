/* Makes a recording of a perf.data file. */
#ifndef MW_CONVERT_H
#define MW_CONVERT_H

#include <glib.h>
#include <stdint.h>

struct mw_conversion {
    uint64_t samples, processes;
    bool cut; /* the file ends early, and what precedes was used */
};

/* Adds a run to `dir`, which is made only once the file has proved usable. */
bool mw_convert_perf_data(GBytes *contents, uint64_t recorded_unix_ns, const char *dir,
                          struct mw_conversion *out, GError **error);

#endif
