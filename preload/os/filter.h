/* A seccomp filter that the process was started under, such as a service manager's. */
#ifndef MW_OS_FILTER_H
#define MW_OS_FILTER_H

/* Call once, with signals blocked. False if the filter would kill the host for a call that we need. */
bool mw_filter_check(void);
/* Whether it would for these two, which we can do without, or for any other. */
bool mw_filter_kills_perf(void);
bool mw_filter_kills_mincore(void);
bool mw_filter_kills_others(void);

#endif
