/* The plan's entries, checked against this process and machine. Private to plan/. With signals blocked. */
#ifndef MW_PLAN_ENTRIES_H
#define MW_PLAN_ENTRIES_H

#include "plan/parse.h"
#include "unwind/modules.h"

/* nullptr until mw_entries_load has succeeded. */
extern MW_HIDDEN struct mw_plan *mw_plan;
/* The nodes whose memory this process may use. */
extern MW_HIDDEN uint64_t mw_plan_nodes[MW_NODE_MASK_WORDS];

/* False if MEMWATCH_PLAN cannot be read, or is not for this program. */
bool mw_entries_load(void);

/* An entry is an object's index plus one. This gives the one for a site's call path, or 0. */
unsigned mw_entry_of_site(uint32_t site, enum mw_plan_kind kind);

/* nullptr if that module of the plan is not loaded. */
const struct mw_module *mw_entries_module(unsigned index);

/* Reports a problem with a line of the plan. */
__attribute__((format(printf, 2, 3))) void mw_plan_complain(unsigned line, const char *format, ...);

#endif
