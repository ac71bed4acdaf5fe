/* The sentences that every readable format shows. Facts come as a new array of { label, text }. */
#ifndef MW_FACTS_H
#define MW_FACTS_H

#include "report/document.h"

/* What was recorded, and how far it can be trusted. */
json_t *mw_facts_of_run(const json_t *run);

/* The run's remote share, topology and memory levels; empty where none is known. */
json_t *mw_facts_of_traffic(const json_t *run);

/* What an object is, and how it was used. */
json_t *mw_facts_of_memory(const json_t *object);
json_t *mw_facts_of_use(const json_t *object);

/* Its pattern, the evidence and the action. An empty label continues the fact before. */
json_t *mw_facts_of_advice(const json_t *object);

/* An access or first-touch line, whose frame reads `place`, with its thread and cause. A new string. */
char *mw_facts_line(const json_t *line, const char *place);

void mw_facts_add(json_t *facts, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The memory levels and the hardware's own remote share, of the run or an object; nothing without them. */
void mw_facts_add_levels(json_t *facts, const json_t *counts, double samples);

#endif
