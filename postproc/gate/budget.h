/* A budget file: limits for the run and for objects, as a key file. docs/ci.md describes it. */
#ifndef MW_BUDGET_H
#define MW_BUDGET_H

#include "gate/side.h"

#include <stdio.h>

enum mw_limit_id {
    MW_LIMIT_REMOTE_SHARE,
    MW_LIMIT_REMOTE_OF_RUN,
    MW_LIMIT_REMOTE_SAMPLES,
    MW_LIMIT_BUSIEST_NODE,
    MW_LIMIT_LATENCY,
    MW_LIMIT_FALSE_SHARING,
    MW_LIMITS
};

struct mw_limit_kind {
    const char *key;
    const char *measure, *words; /* for findings */
    bool is_share;
};

extern const struct mw_limit_kind mw_limit_kinds[MW_LIMITS];

enum mw_rule_scope {
    MW_RULE_RUN,
    MW_RULE_PATTERN,
    MW_RULE_OTHERS, /* the objects that no pattern matches */
};

/* One section of the file. */
struct mw_rule {
    enum mw_rule_scope scope;
    char *title; /* as written */
    unsigned line;
    GPatternSpec *pattern;
    double limits[MW_LIMITS]; /* shares are fractions; NAN: not set */
};

struct mw_budget {
    unsigned nodes; /* 0: not set */
    GPtrArray *rules;
};

struct mw_budget *mw_budget_load(const char *path, GError **error);
void mw_budget_free(struct mw_budget *budget);

typedef struct mw_budget mw_budget;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mw_budget, mw_budget_free)

/* Whether the rule's pattern matches the object's id, name, function, file or variable. */
bool mw_rule_matches(const struct mw_rule *rule, const struct mw_usage *object);

/* Writes a budget that the side meets with room for noise. Its placement must be known. */
void mw_budget_draft(const struct mw_side *side, FILE *out);

#endif
