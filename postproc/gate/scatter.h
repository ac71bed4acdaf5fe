/* How far one run suggests that an object's remote share would differ in another. */
#ifndef MW_SCATTER_H
#define MW_SCATTER_H

#include "report/document.h"

/* A variance, beyond counting noise. `is_timed`: the samples measure time. 0 without the object's details. */
double mw_share_scatter(const json_t *object, bool is_timed);

#endif
