/* Finds cache lines that threads take from each other. A line may hold several objects. */
#ifndef MW_CONTENTION_H
#define MW_CONTENTION_H

#include "advice/usage.h"

/* The samples at one address. */
struct mw_field {
    const struct mw_object *object;
    const struct mw_access *example; /* by its main user, and a write if there is one */
    uint64_t first_ns, last_ns;
    const struct mw_point *points; /* only while its line is being judged */
    unsigned count, bytes;
    double samples;
    uint32_t user;
    bool has_one_user, is_written;
};

struct mw_contention {
    double false_samples; /* on bytes that would be left alone if they had a line to themselves */
    double true_samples;  /* on lines whose written bytes several threads use */
    unsigned false_lines;
    double worst_samples;
    GArray *worst_line; /* struct mw_field: the falsely shared line with most samples, or nullptr */
};

struct mw_contender {
    const struct mw_object *object;
    const struct mw_usage *usage;
    struct mw_contention *found; /* starts at zero */
    bool has_owned_bytes;        /* so that a single sample shows who uses an address */
};

void mw_contention_find(const struct mw_contender *contenders, size_t count);

#endif
