/* Finds the runs in a recording folder, and their files. */
#ifndef MW_FOLDER_H
#define MW_FOLDER_H

#include <glib.h>
#include <stdint.h>

/* The files of one process image. */
struct mw_image_files {
    char *host;
    char *process; /* nullptr if it is missing */
    GPtrArray *threads;
};

struct mw_run_files {
    char *name;
    GPtrArray *images;     /* struct mw_image_files, those of a host together */
    uint64_t unix_time_ns; /* filled in only where there are runs to choose from */
};

/*
 * The runs (struct mw_run_files) that `which` selects: nullptr or "latest", "all", or a run's name. `dir` may
 * also be one run's or one host's folder. *available is how many runs there were.
 */
GPtrArray *mw_folder_runs(const char *dir, const char *which, unsigned *available, GError **error);

#endif
