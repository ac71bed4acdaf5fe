#include "gate/check.h"

#include "gate/verdict.h"
#include "report/terminal.h"

#include <math.h>

/* A share or a mean of an object below this part of the run is not held against it. */
#define NEGLIGIBLE_PART 0.01

struct checker {
    const struct mw_side *side;
    json_t *verdict, *rows;
};

static struct mw_interval measure(const struct mw_side *side, const struct mw_usage *usage,
                                  enum mw_limit_id id)
{
    switch (id) {
    case MW_LIMIT_REMOTE_SHARE:
        return mw_usage_remote_share(usage);
    case MW_LIMIT_REMOTE_OF_RUN:
        return mw_interval_share(usage->remote, side->total.samples);
    case MW_LIMIT_REMOTE_SAMPLES:
        return mw_interval_scale(mw_interval_count(usage->remote), 1.0 / side->runs);
    case MW_LIMIT_BUSIEST_NODE:
        return mw_usage_busiest_node(usage, side->nodes);
    case MW_LIMIT_FALSE_SHARING:
        return mw_interval_share(usage->falsely_shared, side->total.samples);
    default:
        return mw_usage_latency(usage);
    }
}

static struct mw_cell cell_of(enum mw_limit_id id, double value)
{
    struct mw_cell cell = mw_cell_count(value);
    if (mw_limit_kinds[id].is_share)
        g_snprintf(cell.text, sizeof(cell.text), "%.3g%%", 100 * value);
    return cell;
}

static void add_finding(const struct checker *checker, const struct mw_rule *rule, enum mw_limit_id id,
                        const struct mw_usage *usage, enum mw_outcome outcome)
{
    const struct mw_limit_kind *kind = &mw_limit_kinds[id];
    const struct mw_usage *object = rule->scope == MW_RULE_RUN ? nullptr : usage;
    struct mw_interval found = measure(checker->side, usage, id);
    if (isnan(found.value)) {
        mw_verdict_find(checker->verdict, outcome, object, kind->measure,
                        "%s was not measured; remove %s from [%s], or record where it can be", kind->words,
                        kind->key, rule->title);
        return;
    }
    json_t *finding =
        mw_verdict_find(checker->verdict, outcome, object, kind->measure,
                        "%s is %s, over the %s that [%s] on line %u allows%s", kind->words,
                        cell_of(id, found.value).text, cell_of(id, rule->limits[id]).text, rule->title,
                        rule->line, outcome == MW_OUTCOME_UNSURE ? ", which may be chance" : "");
    if (outcome == MW_OUTCOME_UNSURE)
        mw_finding_needs(finding, mw_interval_shortfall(found, rule->limits[id]));
}

static void check_limit(const struct checker *checker, const struct mw_rule *rule, enum mw_limit_id id,
                        const struct mw_usage *usage)
{
    double limit = rule->limits[id];
    struct mw_interval found = measure(checker->side, usage, id);
    enum mw_outcome outcome = found.low > limit      ? MW_OUTCOME_WORSE
                              : found.value <= limit ? MW_OUTCOME_SAME
                                                     : MW_OUTCOME_UNSURE;
    bool is_total = id == MW_LIMIT_REMOTE_OF_RUN || id == MW_LIMIT_REMOTE_SAMPLES;
    if (usage->samples < NEGLIGIBLE_PART * checker->side->total.samples &&
        (!is_total || outcome == MW_OUTCOME_SAME))
        return;
    if (outcome != MW_OUTCOME_SAME)
        add_finding(checker, rule, id, usage, outcome);
    json_array_append_new(
        checker->rows, json_pack("{ss? ss ss si ss sb so so ss}", "id", usage->id, "name", usage->name,
                                 "rule", rule->title, "line", (int)rule->line, "key", mw_limit_kinds[id].key,
                                 "is_share", mw_limit_kinds[id].is_share, "limit", mw_json_figure(limit),
                                 "found", mw_json_interval(found), "outcome", mw_outcome_names[outcome]));
}

static void check_limits(const struct checker *checker, const struct mw_rule *rule,
                         const struct mw_usage *usage)
{
    for (int id = 0; id < MW_LIMITS; id++)
        if (!isnan(rule->limits[id]))
            check_limit(checker, rule, id, usage);
}

/* Returns how many objects it matched, and adds them to `covered`. */
static unsigned check_pattern(const struct checker *checker, const struct mw_rule *rule, GHashTable *covered)
{
    unsigned matched = 0;
    for (guint i = 0; i < checker->side->objects->len; i++) {
        struct mw_usage *object = checker->side->objects->pdata[i];
        if (mw_rule_matches(rule, object)) {
            matched++;
            g_hash_table_add(covered, object);
            check_limits(checker, rule, object);
        }
    }
    return matched;
}

static void check_rules(const struct checker *checker, const struct mw_budget *budget, json_t *unmatched)
{
    g_autoptr(GHashTable) covered = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < budget->rules->len; i++) {
        const struct mw_rule *rule = budget->rules->pdata[i];
        if (rule->scope == MW_RULE_PATTERN && !check_pattern(checker, rule, covered)) {
            json_array_append_new(unmatched,
                                  json_pack("{ss si}", "rule", rule->title, "line", (int)rule->line));
            mw_verdict_note(checker->verdict, "[%s] on line %u matches nothing; correct or remove it.",
                            rule->title, rule->line);
        }
    }
    for (guint i = 0; i < budget->rules->len; i++) {
        const struct mw_rule *rule = budget->rules->pdata[i];
        for (guint j = 0; rule->scope == MW_RULE_OTHERS && j < checker->side->objects->len; j++)
            if (!g_hash_table_contains(covered, checker->side->objects->pdata[j]))
                check_limits(checker, rule, checker->side->objects->pdata[j]);
    }
    /* The run comes last, so that a failure names an object if it can. */
    for (guint i = 0; i < budget->rules->len; i++)
        if (((const struct mw_rule *)budget->rules->pdata[i])->scope == MW_RULE_RUN)
            check_limits(checker, budget->rules->pdata[i], &checker->side->total);
    if (!json_array_size(checker->rows) && !g_hash_table_size(covered) && json_array_size(unmatched))
        mw_verdict_find(checker->verdict, MW_OUTCOME_UNSURE, nullptr, "data",
                        "no limit of the budget applies to it");
}

json_t *mw_check(const struct mw_side *side, const struct mw_budget *budget)
{
    struct checker checker = { side, mw_verdict_new("check"), json_array() };
    json_t *unmatched = json_array();
    if (mw_verdict_add_side(checker.verdict, "new", side))
        check_rules(&checker, budget, unmatched);
    json_object_set_new(checker.verdict, "limits", checker.rows);
    json_object_set_new(checker.verdict, "unmatched", unmatched);
    mw_verdict_conclude(checker.verdict);
    return checker.verdict;
}
