#include "gate/verdict.h"

#include <math.h>

#define TOLERATED_LOSS 0.2

const char *const mw_outcome_names[] = { "same", "better", "unsure", "worse" };

json_t *mw_json_figure(double value)
{
    return isfinite(value) ? json_real(round(value * 1e4) / 1e4) : json_null();
}

json_t *mw_json_interval(struct mw_interval interval)
{
    if (isnan(interval.value))
        return json_null();
    return json_pack("{so so so}", "value", mw_json_figure(interval.value), "low",
                     mw_json_figure(interval.low), "high", mw_json_figure(interval.high));
}

json_t *mw_verdict_new(const char *kind)
{
    return json_pack("{si ss sn sn s[] s[] s{}}", "schema", 1, "kind", kind, "verdict", "summary", "findings",
                     "notes", "reports");
}

json_t *mw_verdict_find(json_t *verdict, enum mw_outcome outcome, const struct mw_usage *object,
                        const char *measure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *finding = json_pack("{ss ss ss? ss so}", "outcome", mw_outcome_names[outcome], "subject",
                                object ? object->name : "the run", "id", object ? object->id : nullptr,
                                "measure", measure, "message", json_vsprintf(format, arguments));
    va_end(arguments);
    if (object)
        json_object_set_new(finding, "lines", mw_usage_lines(object));
    json_array_append_new(json_object_get(verdict, "findings"), finding);
    return finding;
}

void mw_finding_needs(json_t *finding, double factor)
{
    /* With a margin, so that the longer run does not fall just short again. */
    double times = ceil(fmin(fmax(factor * 1.3, 2), 1000));
    const char *message = json_string_value(json_object_get(finding, "message"));
    json_object_set_new(finding, "times_longer", json_integer((json_int_t)times));
    json_object_set_new(finding, "message",
                        json_sprintf("%s; run the program %s %.0f times as long, or pool that many runs",
                                     message, times < 1000 ? "about" : "over", times));
}

void mw_verdict_note(json_t *verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(json_object_get(verdict, "notes"), json_vsprintf(format, arguments));
    va_end(arguments);
}

static void doubt_length(json_t *verdict, const struct mw_side *side)
{
    double placed = mw_usage_placed(&side->total);
    if (placed >= MW_ENOUGH_SAMPLES)
        return;
    if (!placed && side->total.samples >= MW_ENOUGH_SAMPLES) {
        mw_verdict_find(
            verdict, MW_OUTCOME_UNSURE, nullptr, "data",
            "none of the %.0f samples of %s has an address on a known node; 'memwatch report' says why",
            side->total.samples, side->name);
        return;
    }
    mw_finding_needs(mw_verdict_find(verdict, MW_OUTCOME_UNSURE, nullptr, "data",
                                     "%s has %.0f samples on known nodes, and a verdict takes %d", side->name,
                                     placed, MW_ENOUGH_SAMPLES),
                     MW_ENOUGH_SAMPLES / placed);
}

bool mw_verdict_add_side(json_t *verdict, const char *key, const struct mw_side *side)
{
    json_object_set_new(verdict, key,
                        json_pack("{ss ss ss si si sI}", "name", side->name, "source", side->source,
                                  "placement", side->placement, "nodes", (int)side->nodes, "runs",
                                  (int)side->runs, "samples", (json_int_t)side->total.samples));
    json_object_set(json_object_get(verdict, "reports"), key, json_array_get(side->reports, 0));
    if (!mw_side_is_placed(side)) {
        mw_verdict_find(
            verdict, MW_OUTCOME_UNSURE, nullptr, "data",
            "%s does not say where pages lie (source %s); on one node that takes perf events, and "
            "'memwatch doctor' says how to allow them",
            side->name, side->source);
        return false;
    }
    if (!side->complete)
        mw_verdict_find(verdict, MW_OUTCOME_UNSURE, nullptr, "data",
                        "%s covers only part of the run; 'memwatch report' says why", side->name);
    if (side->lost > TOLERATED_LOSS * (side->lost + side->total.samples))
        mw_verdict_find(verdict, MW_OUTCOME_UNSURE, nullptr, "data",
                        "%s lost %.0f samples and kept %.0f; record again at a lower rate", side->name,
                        side->lost, side->total.samples);
    if (side->unresolved > MW_MOST_UNRESOLVED * side->total.samples)
        mw_verdict_find(verdict, MW_OUTCOME_UNSURE, nullptr, "data",
                        "%.0f of the %.0f samples of %s are accesses whose address was not found; 'memwatch "
                        "report' says where",
                        side->unresolved, side->total.samples, side->name);
    else
        doubt_length(verdict, side);
    return true;
}

/* Moves the findings of one outcome to `ordered`, and returns the first. */
static json_t *take_findings(const json_t *findings, enum mw_outcome outcome, json_t *ordered)
{
    size_t index, first = json_array_size(ordered);
    json_t *finding;
    json_array_foreach (findings, index, finding)
        if (g_str_equal(json_string_value(json_object_get(finding, "outcome")), mw_outcome_names[outcome]))
            json_array_append(ordered, finding);
    return json_array_get(ordered, first);
}

void mw_verdict_conclude(json_t *verdict)
{
    json_t *findings = json_object_get(verdict, "findings"), *ordered = json_array();
    json_t *worse = take_findings(findings, MW_OUTCOME_WORSE, ordered);
    json_t *unsure = take_findings(findings, MW_OUTCOME_UNSURE, ordered);
    json_t *better = take_findings(findings, MW_OUTCOME_BETTER, ordered);
    json_t *chief = worse ? worse : unsure ? nullptr : better;
    const char *subject = json_string_value(json_object_get(chief, "subject"));

    json_object_set_new(verdict, "verdict",
                        json_string(worse    ? "regression"
                                    : unsure ? "too-little-data"
                                             : "pass"));
    json_object_set_new(verdict, "summary",
                        worse    ? json_sprintf("Regression in %s", subject)
                        : unsure ? json_string("Too little data to say")
                        : better ? json_sprintf("Pass, with a gain in %s", subject)
                                 : json_string("Pass"));
    json_object_set_new(verdict, "findings", ordered);
}

enum mw_verdict_status mw_verdict_status(const json_t *verdict)
{
    const char *word = json_string_value(json_object_get(verdict, "verdict"));
    if (g_str_equal(word, "pass"))
        return MW_VERDICT_PASS;
    return g_str_equal(word, "regression") ? MW_VERDICT_REGRESSION : MW_VERDICT_TOO_LITTLE_DATA;
}
