#ifndef MW_OS_DESCRIPTOR_H
#define MW_OS_DESCRIPTOR_H

/*
 * Copies a descriptor that must stay open into the top quarter of the host's limit, close-on-exec.
 * Returns -EMFILE when that quarter is full. The host may still close it: check its identity before use.
 */
int mw_descriptor_copy_high(int fd);

/* Gives the calling thread a table of its own that holds `kept` alone (-1: nothing). Returns 0 or -errno. */
int mw_descriptor_leave_table(int kept);

#endif
