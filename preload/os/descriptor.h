#ifndef MW_OS_DESCRIPTOR_H
#define MW_OS_DESCRIPTOR_H

#include <stdint.h>

#define MW_DESCRIPTORS_KEPT 512

uint64_t mw_descriptor_limit(void);
/* In a table of our own: whether this descriptor can stay open and leave enough for passing needs. */
bool mw_descriptor_may_keep(int fd);

/*
 * Copies a descriptor that must stay open into the top quarter of the host's limit, close-on-exec.
 * Returns -EMFILE when that quarter is full. The host may still close it: check its identity before use.
 */
int mw_descriptor_copy_high(int fd);

/* Gives the calling thread a table of its own that holds `kept` alone (-1: nothing). Returns 0 or -errno. */
int mw_descriptor_leave_table(int kept);

#endif
