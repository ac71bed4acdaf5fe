#ifndef MW_RUNTIME_CENSUS_H
#define MW_RUNTIME_CENSUS_H

/* On the drain thread: holds our list of threads against the kernel's. */
void mw_census(void);

#endif
