/* Every call on the kernel's perf interface, so that tests can put a stand-in here. All return -errno. */
#ifndef MW_OS_PERF_H
#define MW_OS_PERF_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

/* Opens an event of a thread (0: the caller) and gives its id, which the other calls use to check `fd`. */
int mw_sys_perf_open(struct perf_event_attr *attr, int tid, int group_fd, uint64_t *id_out);
/* Maps the header page and `data_pages` more; 0 is allowed, and only keeps the event alive. */
int mw_sys_perf_map(int fd, size_t data_pages, struct perf_event_mmap_page **page_out);
void mw_sys_perf_unmap(struct perf_event_mmap_page *page, size_t data_pages);

/* These do nothing if the host has closed `fd` and perhaps reused its number. */
long mw_sys_perf_read(int fd, uint64_t id, void *out, size_t bytes);
int mw_sys_perf_ioctl(int fd, uint64_t id, unsigned long request, unsigned long argument);
void mw_sys_perf_close(int fd, uint64_t id);

#endif
