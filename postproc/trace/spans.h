/* An index of address ranges that each have a time: which one covered this address, then? */
#ifndef MW_SPANS_H
#define MW_SPANS_H

#include <glib.h>
#include <stdint.h>

/* nullptr is an empty index. */
struct mw_spans;

/* Adds [start, start + bytes). Everything must be added before the first query. */
void mw_spans_add(struct mw_spans **spans, uint64_t start, uint64_t bytes, uint64_t time_ns,
                  const void *item);
void mw_spans_free(struct mw_spans *spans);

/* The item of the latest range over the address that is not after until_ns, or nullptr. */
const void *mw_spans_latest(struct mw_spans *spans, uint64_t address, uint64_t until_ns);

/* The item of the earliest range over the address that is not before from_ns, or nullptr. */
const void *mw_spans_earliest(struct mw_spans *spans, uint64_t address, uint64_t from_ns);

/* The covered address closest to an uncovered one, within [low, high); else the address itself. */
uint64_t mw_spans_nearest(struct mw_spans *spans, uint64_t address, uint64_t low, uint64_t high);

/* Compares structs that begin with a 64-bit number, such as a time. */
int mw_by_first_number(const void *a, const void *b);

/* For a list in that order, or nullptr: the last struct whose number is not above `until`, or nullptr. */
const void *mw_last_until(GArray *list, uint64_t until);

#endif
