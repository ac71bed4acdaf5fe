/* Writes the plan that follows from a diagnosis. docs/plans.md describes the file. */
#ifndef MW_PLAN_DRAFT_H
#define MW_PLAN_DRAFT_H

#include "advice/advice.h"

/* A new text. *changes counts the objects that it helps. nullptr if the program cannot be told from other
 * builds. */
char *mw_plan_draft(const struct mw_diagnosis *diagnosis, unsigned *changes, GError **error);

#endif
