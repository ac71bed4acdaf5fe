/*
 * The result of `diff` or `check`, as a JSON document that every output format renders.
 * docs/ci.md lists its fields, but for `reports`: the first report of each side, which only the page draws.
 */
#ifndef MW_VERDICT_H
#define MW_VERDICT_H

#include "gate/side.h"

/* With fewer samples on known nodes, a doubling of an object that is a tenth of them could go unnoticed. */
#define MW_ENOUGH_SAMPLES 300

enum mw_verdict_status {
    MW_VERDICT_PASS = 0,
    MW_VERDICT_REGRESSION = 1,
    MW_VERDICT_TOO_LITTLE_DATA = 3,
};

extern const char *const mw_outcome_names[];

/* `kind` is "diff" or "check". */
json_t *mw_verdict_new(const char *kind);

/*
 * Adds a finding about an object, or with nullptr about the run, and returns it. `measure` names what was
 * judged. The message goes on from the subject's name.
 */
json_t *mw_verdict_find(json_t *verdict, enum mw_outcome outcome, const struct mw_usage *object,
                        const char *measure, const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Says on an unsure finding how many times as much data would settle it. */
void mw_finding_needs(json_t *finding, double factor);

void mw_verdict_note(json_t *verdict, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Describes the side under `key`, and adds a finding for whatever keeps it from proving a pass. Returns
 * whether it says anything about local and remote.
 */
bool mw_verdict_add_side(json_t *verdict, const char *key, const struct mw_side *side);

/* Orders the findings and draws the conclusion. */
void mw_verdict_conclude(json_t *verdict);

enum mw_verdict_status mw_verdict_status(const json_t *verdict);

/* These give null for NAN. */
json_t *mw_json_figure(double value);
json_t *mw_json_interval(struct mw_interval interval);

#endif
