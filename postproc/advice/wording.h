/* Puts a diagnosis into sentences. */
#ifndef MW_WORDING_H
#define MW_WORDING_H

#include "advice/advice.h"

/* What to do, or why to do nothing. A constant. */
const char *mw_advice_summary(const struct mw_diagnosis *diagnosis, const struct mw_advice *advice);

/* A new array of sentences. */
GPtrArray *mw_advice_evidence(const struct mw_diagnosis *diagnosis, const struct mw_advice *advice);

/* A new string. */
char *mw_diagnosis_verdict(const struct mw_diagnosis *diagnosis);

#endif
