#include "gate/diff.h"

#include "gate/growth.h"
#include "gate/mix.h"
#include "gate/verdict.h"

#include <math.h>

/* The standard deviation of a share between runs, beyond counting noise. */
#define SHARE_NOISE 0.02
/* That of the logarithm of a mean latency, which other work on the machine moves. */
#define LATENCY_NOISE 0.05
/* Time is noisier than placement, so a change in it alone has to weigh this many times more. */
#define GROWTH_IMPACT 1.5
/* So that false sharing near the report's own threshold does not come and go. */
#define FALSE_SHARING_IMPACT 5
/* Samples that multiply by this much, at the cost of their neighbours, were hidden before. */
#define REVEALED 4
#define COVERAGE_CHANGE 1.5
/* Objects below this part of both runs are counted but not listed. */
#define LISTED_PART 0.002

struct judge {
    struct mw_comparison comparison;
    const struct mw_tolerances *tolerances;
    json_t *verdict;
    bool is_sound; /* both sides are whole and long enough, so that their counts compare */
};

/* One object, or the run. */
struct subject {
    const struct mw_usage *base, *new;
    const struct mw_usage *named; /* nullptr for the run */
    json_t *row;
    enum mw_outcome outcome;
};

/* One measure of a subject. */
struct change {
    const char *measure;
    struct mw_interval interval; /* 0 is no change, and more is worse */
    double tolerance;
    double weight; /* as a part of the run; its sign is ignored */
    bool is_sure;
};

static double part_of_run(const struct mw_side *side, double samples)
{
    return samples / fmax(1, side->total.samples);
}

static double weight_of(const struct judge *judge, const struct subject *subject)
{
    return fmax(subject->base ? part_of_run(judge->comparison.base, subject->base->samples) : 0,
                subject->new ? part_of_run(judge->comparison.new, subject->new->samples) : 0);
}

/* A rise weighs by what the object now is, and a fall by what it was. */
static double weight_of_shift(const struct judge *judge, const struct subject *subject, double points)
{
    return points * (points > 0 ? part_of_run(judge->comparison.new, subject->new->samples)
                                : part_of_run(judge->comparison.base, subject->base->samples));
}

/* Adds a finding with this message if the change matters, and returns its outcome. */
G_GNUC_PRINTF(4, 5)
static enum mw_outcome weigh(const struct judge *judge, struct subject *subject, struct change change,
                             const char *format, ...)
{
    enum mw_outcome outcome = mw_interval_judge(change.interval, change.tolerance);
    double least = change.is_sure ? judge->tolerances->sure_impact
                                  : judge->tolerances->impact * (outcome == MW_OUTCOME_UNSURE ? 2 : 1);
    if (outcome == MW_OUTCOME_SAME || !(fabs(change.weight) > least))
        return MW_OUTCOME_SAME;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_t *finding = mw_verdict_find(judge->verdict, outcome, subject->named, change.measure, "%s%s",
                                      message, outcome == MW_OUTCOME_UNSURE ? ", which may be chance" : "");
    if (outcome == MW_OUTCOME_UNSURE)
        mw_finding_needs(finding, mw_interval_shortfall(change.interval, 0));
    subject->outcome = MAX(subject->outcome, outcome);
    return outcome;
}

static double variance_of_mean(const struct mw_side *side, const struct mw_spread *spread, double noise)
{
    return fmax(noise * noise, mw_spread_variance(spread)) / side->runs;
}

static double share_variance(const struct mw_side *side, const struct mw_usage *usage)
{
    return variance_of_mean(side, &usage->share, sqrt(pow(SHARE_NOISE, 2) + usage->scatter / side->runs));
}

static struct mw_interval share_change(const struct judge *judge, const struct subject *subject,
                                       struct mw_interval before, struct mw_interval after)
{
    return mw_interval_widen(mw_interval_difference(before, after),
                             share_variance(judge->comparison.base, subject->base) +
                                 share_variance(judge->comparison.new, subject->new));
}

static struct mw_interval logarithm(struct mw_interval ratio)
{
    return (struct mw_interval){ log(ratio.value), log(ratio.low), log(ratio.high) };
}

static struct mw_interval busiest_node(const struct judge *judge, const struct mw_usage *usage)
{
    return mw_usage_busiest_node(usage, judge->comparison.new->nodes);
}

static struct mw_interval measure_balance(const struct judge *judge, const struct subject *subject)
{
    return share_change(judge, subject, busiest_node(judge, subject->base),
                        busiest_node(judge, subject->new));
}

static void judge_balance(const struct judge *judge, struct subject *subject, double tolerance)
{
    struct mw_interval change = measure_balance(judge, subject);
    /* Spreading what was local is no gain, and gathering what is now local is no loss. */
    if (mw_usage_is_local(change.value < 0 ? subject->base : subject->new))
        return;
    weigh(judge, subject,
          (struct change){ "busiest-node", change, tolerance, weight_of_shift(judge, subject, change.value),
                           false },
          "the busiest node's share of its accesses went from %.0f%% to %.0f%%",
          100 * busiest_node(judge, subject->base).value, 100 * busiest_node(judge, subject->new).value);
}

static struct mw_interval measure_share(const struct judge *judge, struct subject *subject)
{
    struct mw_interval change = share_change(judge, subject, mw_usage_remote_share(subject->base),
                                             mw_usage_remote_share(subject->new));
    json_object_set_new(subject->row, "remote_share_change", mw_json_interval(change));
    json_object_set_new(subject->row, "busiest_node_change",
                        mw_json_interval(measure_balance(judge, subject)));
    return change;
}

static enum mw_outcome judge_share(const struct judge *judge, struct subject *subject,
                                   struct mw_interval change)
{
    /* A share also rises when local accesses go away, which is no loss. */
    double expected = subject->base->remote * mw_comparison_scale(&judge->comparison);
    if (change.value > 0 && subject->new->remote <= expected * (1 + change.value / 2))
        return MW_OUTCOME_SAME;
    double weight = weight_of_shift(judge, subject, change.value), tolerance = judge->tolerances->share;
    return weigh(
        judge, subject, (struct change){ "remote-share", change, tolerance, weight, change.low > tolerance },
        "its remote share went from %.0f%% to %.0f%%", 100 * mw_usage_remote_share(subject->base).value,
        100 * mw_usage_remote_share(subject->new).value);
}

/* Whether a rise of the remote share is the price of interleaving, paid by threads that were next to the
 * pages. */
static bool is_spread(const struct judge *judge, const struct subject *subject, struct mw_interval rise)
{
    return rise.low > 0 && !mw_usage_is_local(subject->base) &&
           mw_interval_judge(measure_balance(judge, subject), judge->tolerances->share) == MW_OUTCOME_BETTER;
}

static char *describe_growth(const struct judge *judge, const struct subject *subject,
                             struct mw_growth growth)
{
    const char *paced = fabs(growth.pace - 1) > 0.02 ? " for the pace of the rest" : "";
    double runs = judge->comparison.new->runs;
    if (growth.basis == MW_BASIS_COUNTERS)
        return g_strdup_printf("its loops made %.1f times as many remote accesses%s", growth.ratio.value,
                               paced);
    return g_strdup_printf("its remote samples went from %.0f to %.0f a run, %.1f times as many%s",
                           subject->base->remote * mw_comparison_scale(&judge->comparison) / runs,
                           subject->new->remote / runs, growth.ratio.value, paced);
}

static void judge_growth(const struct judge *judge, struct subject *subject, struct mw_growth growth,
                         bool explained)
{
    static const char *const bases[] = { [MW_BASIS_EVENTS] = "events",
                                         [MW_BASIS_COUNTERS] = "counters",
                                         [MW_BASIS_TIME] = "time" };
    if (subject->base->remote && subject->new->remote) {
        json_object_set_new(subject->row, "remote_ratio", mw_json_interval(growth.ratio));
        json_object_set_new(subject->row, "remote_ratio_basis", json_string(bases[growth.basis]));
    }
    if (!judge->is_sound || explained || growth.shifted || mw_usage_is_stack(subject->new) ||
        mw_usage_is_local(growth.excess < 0 ? subject->base : subject->new))
        return;
    struct change change = { "remote-count", logarithm(growth.ratio), log1p(judge->tolerances->growth),
                             part_of_run(judge->comparison.new, growth.excess) / GROWTH_IMPACT, false };
    g_autofree char *message = describe_growth(judge, subject, growth);
    if (!growth.is_compilers)
        weigh(judge, subject, change, "%s", message);
    else if (mw_interval_judge(change.interval, change.tolerance) == MW_OUTCOME_WORSE &&
             change.weight > judge->tolerances->impact)
        mw_verdict_note(
            judge->verdict,
            "%s: %s. That is put down to the change of compiler or options; build both sides alike "
            "to judge it.",
            subject->named->name, message);
}

static void judge_latency(const struct judge *judge, struct subject *subject)
{
    struct mw_interval before = mw_usage_latency(subject->base), after = mw_usage_latency(subject->new);
    double variance = variance_of_mean(judge->comparison.base, &subject->base->log_latency, LATENCY_NOISE) +
                      variance_of_mean(judge->comparison.new, &subject->new->log_latency, LATENCY_NOISE);
    struct mw_interval change =
        mw_interval_widen(mw_interval_difference(logarithm(before), logarithm(after)), variance);
    json_object_set_new(
        subject->row, "latency_ratio",
        mw_json_interval((struct mw_interval){ exp(change.value), exp(change.low), exp(change.high) }));
    /* The mean of the run, like its share, moves with the mix of objects. */
    double weight = subject->named ? weight_of(judge, subject) / GROWTH_IMPACT : 0;
    weigh(judge, subject,
          (struct change){ "latency", change, log1p(judge->tolerances->growth), weight, false },
          "its mean latency went from %.0f to %.0f cycles", before.value, after.value);
}

/* An object that only one side has, or sampled. */
static void judge_arrival(const struct judge *judge, struct subject *subject, bool arrived)
{
    const struct mw_side *side = arrived ? judge->comparison.new : judge->comparison.base;
    const struct mw_usage *object = arrived ? subject->new : subject->base;
    if (!judge->is_sound || mw_usage_is_local(object) || mw_usage_is_stack(object))
        return;
    struct mw_interval part = mw_interval_share(object->remote, side->total.samples);
    struct mw_interval none =
        mw_interval_share(0, (arrived ? judge->comparison.base : judge->comparison.new)->total.samples);
    struct mw_interval change =
        arrived ? mw_interval_difference(none, part) : mw_interval_difference(part, none);
    weigh(judge, subject, (struct change){ "remote-count", change, 0, part.value / GROWTH_IMPACT, false },
          arrived ? "it is new, %.0f%% remote, and its remote accesses are %.0f%% of the run"
                  : "it is gone; it was %.0f%% remote, and its remote accesses were %.0f%% of the run",
          100 * mw_usage_remote_share(object).value, 100 * part.value);
}

/* True if it has begun or ended. Its amount depends on how threads are scheduled, and is not compared. */
static bool judge_false_sharing(const struct judge *judge, struct subject *subject)
{
    bool begins = subject->new && subject->new->falsely_shared;
    const struct mw_usage *with = begins ? subject->new : subject->base,
                          *without = begins ? subject->base : subject->new;
    const struct mw_side *side = begins ? judge->comparison.new : judge->comparison.base,
                         *other = begins ? judge->comparison.base : judge->comparison.new;
    if (!with || with->falsely_shared <= with->samples / 2 || !other->complete ||
        other->total.samples < MW_ENOUGH_SAMPLES ||
        (without && (without->falsely_shared || mw_usage_has_pattern(without, "true-sharing"))))
        return false;
    double part = part_of_run(side, with->falsely_shared), change = begins ? part : -part;
    return weigh(judge, subject,
                 (struct change){
                     "false-sharing", { change, change, change }, 0, part / FALSE_SHARING_IMPACT, false },
                 begins ? "its threads now share cache lines falsely, for %.0f%% of the run"
                        : "its false sharing, which was %.0f%% of the run, is gone",
                 100 * part) != MW_OUTCOME_SAME;
}

static json_t *figures(const struct mw_side *side, const struct mw_usage *usage)
{
    if (!usage)
        return json_null();
    bool placed = mw_side_is_placed(side);
    return json_pack("{ss* ss sI so? so? so so so}", "id", usage->id, "name", usage->name, "samples",
                     (json_int_t)usage->samples, "local",
                     placed ? json_integer((json_int_t)usage->local) : nullptr, "remote",
                     placed ? json_integer((json_int_t)usage->remote) : nullptr, "remote_share",
                     mw_json_interval(mw_usage_remote_share(usage)), "busiest_node",
                     mw_json_interval(mw_usage_busiest_node(usage, side->nodes)), "latency",
                     mw_json_interval(mw_usage_latency(usage)));
}

static json_t *new_row(const struct judge *judge, const struct subject *subject)
{
    const struct mw_usage *base = subject->base, *new = subject->new, *latest = new ? new : base;
    g_assert(latest);
    const char *match = !base ? "new" : !new ? "vanished" : g_strcmp0(base->id, new->id) ? "similar" : "same";
    return json_pack("{ss? ss ss ss so so sn sn sn sn sn}", "id", latest->id, "name", latest->name, "match",
                     match, "outcome", "unsure", "base", figures(judge->comparison.base, base), "new",
                     figures(judge->comparison.new, new), "remote_share_change", "remote_ratio",
                     "remote_ratio_basis", "busiest_node_change", "latency_ratio");
}

static void judge_pair(const struct judge *judge, struct subject *subject, const struct mw_pair *pair)
{
    bool was_seen = pair->base && mw_usage_placed(pair->base),
         is_seen = pair->new && mw_usage_placed(pair->new);
    if (judge_false_sharing(judge, subject) || mw_usage_is_cached(subject->named)) {
        if (was_seen && is_seen)
            measure_share(judge, subject);
    } else if (was_seen && is_seen) {
        struct mw_interval change = measure_share(judge, subject);
        bool spread = is_spread(judge, subject, change);
        struct mw_growth growth = mw_growth_of(&judge->comparison, pair, change.low > 0 || change.high < 0);
        /* Accesses that had no address before say nothing of a change in placement. */
        bool revealed = growth.shifted && pair->new->samples > REVEALED * pair->base->samples *
                                                                   mw_comparison_scale(&judge->comparison);
        enum mw_outcome share = spread || revealed ? MW_OUTCOME_SAME : judge_share(judge, subject, change);
        if (share == MW_OUTCOME_SAME && !revealed)
            judge_balance(judge, subject, judge->tolerances->share);
        judge_growth(judge, subject, growth,
                     spread || (share != MW_OUTCOME_SAME && share != MW_OUTCOME_UNSURE));
        judge_latency(judge, subject);
    } else if (was_seen || is_seen) {
        if (pair->base && pair->new && mw_growth_of(&judge->comparison, pair, true).shifted)
            return;
        judge_arrival(judge, subject, is_seen);
    }
}

/* Returns the heaviest outcome. */
static enum mw_outcome judge_objects(const struct judge *judge, bool placed)
{
    enum mw_outcome heaviest = MW_OUTCOME_SAME;
    json_t *rows = json_array();
    for (guint i = 0; i < judge->comparison.pairs->len; i++) {
        const struct mw_pair *pair = &g_array_index(judge->comparison.pairs, struct mw_pair, i);
        struct subject subject = { pair->base, pair->new, pair->new ? pair->new : pair->base, nullptr,
                                   MW_OUTCOME_SAME };
        if (weight_of(judge, &subject) <= fmin(LISTED_PART, judge->tolerances->impact))
            continue;
        subject.row = new_row(judge, &subject);
        json_array_append_new(rows, subject.row);
        if (pair->base && pair->new && !g_str_equal(pair->base->id, pair->new->id))
            mw_verdict_note(judge->verdict,
                            "%s is matched by similarity to %s of the base: renamed or moved.",
                            pair->new->name, pair->base->name);
        if (placed)
            judge_pair(judge, &subject, pair);
        else if (!judge_false_sharing(judge, &subject))
            continue;
        json_object_set_new(subject.row, "outcome", json_string(mw_outcome_names[subject.outcome]));
        heaviest = MAX(heaviest, subject.outcome);
    }
    json_object_set_new(judge->verdict, "objects", rows);
    return heaviest;
}

/* A rebuild can give addresses to a loop that had none, and then the two runs' totals are of other accesses.
 */
static bool covers_alike(const struct mw_comparison *comparison)
{
    double before = part_of_run(comparison->base, mw_usage_placed(&comparison->base->total));
    double after = part_of_run(comparison->new, mw_usage_placed(&comparison->new->total));
    return fmax(before, after) < COVERAGE_CHANGE * fmin(before, after);
}

/*
 * Catches what many objects do together, each too small to matter. The run's figures also move with the time
 * that each object takes, so only large changes count.
 */
static void judge_run(const struct judge *judge, bool placed, enum mw_outcome of_objects)
{
    struct subject run = { &judge->comparison.base->total, &judge->comparison.new->total, nullptr, nullptr,
                           MW_OUTCOME_SAME };
    run.row = new_row(judge, &run);
    json_object_set_new(judge->verdict, "run", run.row);
    if (!placed)
        return;
    struct mw_interval change = measure_share(judge, &run);
    if (judge->is_sound && of_objects != MW_OUTCOME_WORSE && covers_alike(&judge->comparison)) {
        bool spread = is_spread(judge, &run, change);
        if (mw_rise_at_same_mix(&judge->comparison) > judge->tolerances->share && !spread)
            judge_share(judge, &run, change);
        if (fabs(busiest_node(judge, run.new).value - mw_busiest_at_new_mix(&judge->comparison)) >
            judge->tolerances->share)
            judge_balance(judge, &run, 2 * judge->tolerances->share);
    }
    judge_latency(judge, &run);
    json_object_set_new(run.row, "outcome", json_string(mw_outcome_names[run.outcome]));
}

static void note_pace(const struct judge *judge)
{
    const struct mw_side *new = judge->comparison.new;
    double ratio = mw_comparison_ratio(&judge->comparison);
    if (isfinite(ratio) && ratio > 1 + judge->tolerances->growth && !mw_side_counts_events(new) &&
        mw_verdict_status(judge->verdict) == MW_VERDICT_PASS)
        mw_verdict_note(judge->verdict,
                        "The run took %.1f times as much CPU time, but no remote object outgrew the rest. "
                        "A slower machine looks like this, and so does more of all the work.",
                        ratio);
}

json_t *mw_diff(const struct mw_side *base, const struct mw_side *new, const struct mw_tolerances *tolerances)
{
    g_autoptr(GArray) pairs = mw_match_objects(base, new);
    struct judge judge = { { base, new, pairs }, tolerances, mw_verdict_new("diff"), false };
    bool placed = mw_verdict_add_side(judge.verdict, "base", base);
    placed &= mw_verdict_add_side(judge.verdict, "new", new);
    judge.is_sound = !json_array_size(json_object_get(judge.verdict, "findings"));
    judge_run(&judge, placed, judge_objects(&judge, placed));
    mw_verdict_conclude(judge.verdict);
    note_pace(&judge);
    return judge.verdict;
}
