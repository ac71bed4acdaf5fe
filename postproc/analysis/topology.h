/* Reads the real nodes from the hosts' facts. Private to analysis/nodes.c. */
#ifndef MW_TOPOLOGY_H
#define MW_TOPOLOGY_H

#include "analysis/nodes.h"

/* Fills in list, count, real_count, index_of_id and node_of_cpu. Hosts that differ give the union. */
void mw_topology_read(struct mw_nodes *nodes, const struct mw_trace *trace);

void mw_topology_set_cpu(GArray *node_of_cpu, unsigned cpu, uint8_t node);

#endif
