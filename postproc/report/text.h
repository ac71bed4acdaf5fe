/* The parts of the text report. */
#ifndef MW_TEXT_H
#define MW_TEXT_H

#include "report/facts.h"
#include "report/terminal.h"

/* The width of the labels. */
#define MW_TEXT_INDENT 15
#define MW_FIELD(out, label, ...) mw_terminal_field(out, MW_TEXT_INDENT, "  " label, __VA_ARGS__)

/* How far the run can be trusted, and its totals. */
void mw_text_run(FILE *out, const json_t *run);

/* One object's fields, with at most `lines` first-touch and access lines. */
void mw_text_object(FILE *out, const json_t *run, const json_t *object, size_t lines);

/* Its pattern, the evidence and the action. mw_text_object ends with these. */
void mw_text_advice(FILE *out, const json_t *object);

void mw_text_facts(FILE *out, const json_t *facts);

#endif
