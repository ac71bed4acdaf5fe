/* Applies the memory policies that a program set or inherited. */
#ifndef MW_POLICIES_H
#define MW_POLICIES_H

#include "analysis/nodes.h"
#include "analysis/touches.h"

struct mw_policies;

struct mw_policies *mw_policies_new(const struct mw_trace *trace, const struct mw_nodes *nodes);
void mw_policies_free(struct mw_policies *policies);

/* The node that a policy gave the page when it was touched, or MW_NO_NODE if it went to the toucher's. */
uint8_t mw_policies_node(const struct mw_policies *policies, const struct mw_page_query *query,
                         const struct mw_touch *touch);

#endif
