#include "report/facts.h"

#include "report/terminal.h"

#define FEW_SAMPLES 100
#define MAX_NOTES 8

void mw_facts_add(json_t *facts, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(facts,
                          json_pack("{ss so}", "label", label, "text", json_vsprintf(format, arguments)));
    va_end(arguments);
}

static const char *plural(double count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static void add_program(json_t *facts, const json_t *run)
{
    g_autofree char *program = g_path_get_basename(mw_json_text(run, "program"));
    g_autoptr(GString) text = g_string_new(mw_json_has(run, "program") ? program : "unknown");
    double processes = mw_json_number(run, "processes"), threads = mw_json_number(run, "threads");
    size_t runs = json_array_size(json_object_get(run, "runs"));
    g_string_append_printf(text, ": %.0f process%s, %.0f thread%s", processes, plural(processes, "es"),
                           threads, plural(threads, "s"));
    if (runs > 1)
        g_string_append_printf(text, " in %zu runs", runs);
    if (mw_json_has(run, "duration_s"))
        g_string_append_printf(text, ", %.2f s", mw_json_number(run, "duration_s"));
    if (mw_json_has(run, "cpu_time_s"))
        g_string_append_printf(text, " (%.2f s of CPU)", mw_json_number(run, "cpu_time_s"));
    mw_facts_add(facts, "Program", "%s", text->str);
}

static void add_selection(json_t *facts, const json_t *selection)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    if (mw_json_has(selection, "from_s"))
        g_string_append_printf(text, " from %g s", mw_json_number(selection, "from_s"));
    if (mw_json_has(selection, "to_s"))
        g_string_append_printf(text, " up to %g s", mw_json_number(selection, "to_s"));
    if (mw_json_has(selection, "phase"))
        g_string_append_printf(text, " in phase '%s'", mw_json_text(selection, "phase"));
    if (mw_json_has(selection, "pid"))
        g_string_append_printf(text, " of process %.0f", mw_json_number(selection, "pid"));
    if (mw_json_has(selection, "rank"))
        g_string_append_printf(text, " of rank %.0f", mw_json_number(selection, "rank"));
    if (text->len)
        mw_facts_add(facts, "Selection", "only samples%s", text->str);
}

static void add_source(json_t *facts, const json_t *run)
{
    const char *source = mw_json_text(run, "source");
    const json_t *events = json_object_get(run, "events");
    g_autoptr(GString) text = g_string_new(source);
    if (g_str_equal(source, "none"))
        g_string_append(text, ": accesses were not sampled");
    if (mw_json_has(run, "period_ns"))
        g_string_append_printf(
            text, ": a sample is %.3g ms of CPU time spent on an access, not a count of accesses",
            mw_json_number(run, "period_ns") / 1e6);
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        g_string_append_printf(text, "%s %s", i ? ";" : ":", mw_json_text(event, "name"));
        if (mw_json_number(event, "period") > 0)
            g_string_append_printf(text, ", 1 in %s", mw_cell_count(mw_json_number(event, "period")).text);
        if (mw_json_number(event, "latency_threshold") > 0)
            g_string_append_printf(text, " slower than %.0f cycles",
                                   mw_json_number(event, "latency_threshold"));
    }
    mw_facts_add(facts, "Source", "%s", text->str);
}

static void warn_of_unresolved(json_t *facts, const json_t *unresolved, double samples)
{
    g_autofree char *place = mw_json_place(json_object_get(unresolved, "most_at"));
    mw_facts_add(facts, "Warning",
                 "%s of samples are accesses whose address was not found, mostly in %s. If that code is "
                 "unoptimised, build it with -O2; if it has vector gathers, with -fno-tree-vectorize",
                 mw_cell_share(mw_json_number(unresolved, "samples"), samples).text, place);
}

static void add_samples(json_t *facts, const json_t *run)
{
    double samples = mw_json_number(run, "samples"), addressed = mw_json_number(run, "addressed");
    g_autoptr(GString) text = g_string_new(mw_cell_count(samples).text);
    if (samples > 0)
        g_string_append_printf(text, "; %s with an address", mw_cell_share(addressed, samples).text);
    if (addressed > 0)
        g_string_append_printf(text, ", %s of those in an object",
                               mw_cell_share(mw_json_number(run, "attributed"), addressed).text);
    g_string_append_printf(text, "; %s%s lost",
                           json_is_true(json_object_get(run, "lost_is_minimum")) ? "at least " : "",
                           mw_cell_count(mw_json_number(run, "lost")).text);
    if (mw_json_number(run, "throttled") > 0)
        g_string_append_printf(text, "; throttled %.0f times", mw_json_number(run, "throttled"));
    mw_facts_add(facts, "Samples", "%s", text->str);
    const json_t *unresolved = json_object_get(run, "unresolved");
    if (samples >= FEW_SAMPLES && mw_json_number(unresolved, "samples") > MW_MOST_UNRESOLVED * samples)
        warn_of_unresolved(facts, unresolved, samples);
    else if (addressed == 0 && samples >= FEW_SAMPLES)
        mw_facts_add(facts, "Warning", "no sample has an address, so nothing is known of accesses");
    else if (addressed < FEW_SAMPLES && !g_str_equal(mw_json_text(run, "source"), "none"))
        mw_facts_add(facts, "Warning", "too few samples to judge by; run for longer, or sample more often");
    if (mw_json_number(run, "threads_missed") > 0)
        mw_facts_add(facts, "Warning", "threads that were not sampled: %.0f",
                     mw_json_number(run, "threads_missed"));
}

static void add_placement(json_t *facts, const json_t *run)
{
    const char *placement = mw_json_text(run, "placement");
    double nodes = mw_json_number(run, "nodes"), addressed = mw_json_number(run, "addressed");
    g_autoptr(GString) text = g_string_new(placement);
    if (g_str_equal(placement, "unknown")) {
        mw_facts_add(facts, "Placement", "unknown: objects are ranked, but local cannot be told from remote");
        return;
    }
    if (g_str_equal(placement, "measured"))
        g_string_append_printf(text, " on %.0f nodes", nodes);
    else if (json_is_false(json_object_get(run, "virtual_nodes")))
        g_string_append_printf(text, " from first touch on this machine's %.0f nodes", nodes);
    else
        g_string_append_printf(text, " from first touch for %.0f node%s (change with --nodes)", nodes,
                               plural(nodes, "s"));
    if (mw_json_number(run, "inferred") > 0)
        g_string_append_printf(text, "; inferred for %s of samples",
                               mw_cell_share(mw_json_number(run, "inferred"), addressed).text);
    if (mw_json_number(run, "unplaced") > 0)
        g_string_append_printf(text, "; not known for %s of samples",
                               mw_cell_share(mw_json_number(run, "unplaced"), addressed).text);
    mw_facts_add(facts, "Placement", "%s", text->str);
}

static void add_notes(json_t *facts, const json_t *run)
{
    const json_t *notes = json_object_get(run, "notes");
    mw_facts_add(facts, "Recording", "%s",
                 json_is_true(json_object_get(run, "complete")) ? "complete" : "incomplete");
    for (size_t i = 0; i < MIN(json_array_size(notes), MAX_NOTES); i++) {
        const json_t *note = json_array_get(notes, i);
        bool is_info = g_str_equal(mw_json_text(note, "level"), "info");
        mw_facts_add(facts, is_info ? "Note" : "Warning", "%s", mw_json_text(note, "text"));
    }
    if (json_array_size(notes) > MAX_NOTES)
        mw_facts_add(facts, "Note", "--format json lists %zu more", json_array_size(notes) - MAX_NOTES);
}

void mw_facts_add_levels(json_t *facts, const json_t *counts, double samples)
{
    if (!mw_json_has(counts, "hardware_remote"))
        return;
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int level = 0; level < MW_LEVELS; level++) {
        double count = mw_json_number(json_object_get(counts, "levels"), mw_level_names[level]);
        if (count > 0)
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", mw_level_names[level],
                                   mw_cell_share(count, samples).text);
    }
    mw_facts_add(facts, "Served by", "%s; the hardware calls %s remote", text->str,
                 mw_cell_share(mw_json_number(counts, "hardware_remote"), samples).text);
}

/* Says what is unusual: nodes without CPUs or memory, and nodes that are closer to each other than the rest.
 */
static void add_topology(json_t *facts, const json_t *run)
{
    const json_t *topology = json_object_get(run, "topology");
    g_autoptr(GString) tiers = g_string_new(nullptr);
    double nearest = G_MAXDOUBLE, farthest = 0;
    for (size_t i = 0; i < json_array_size(topology); i++) {
        const json_t *node = json_array_get(topology, i), *distances = json_object_get(node, "distances");
        bool has_cpus = json_is_true(json_object_get(node, "has_cpus"));
        bool has_memory = json_is_true(json_object_get(node, "has_memory"));
        if (json_is_true(json_object_get(node, "tier")))
            g_string_append_printf(tiers, "%s%.0f", tiers->len ? ", " : "", mw_json_number(node, "id"));
        if (has_cpus && !has_memory)
            mw_facts_add(facts, "No memory", "node %.0f; its threads count as on node %.0f",
                         mw_json_number(node, "id"), mw_json_number(node, "local_memory"));
        for (size_t j = 0; j < json_array_size(distances); j++) {
            double distance = json_number_value(json_array_get(distances, j));
            nearest = j != i ? MIN(nearest, distance) : nearest;
            farthest = MAX(farthest, distance);
        }
    }
    if (tiers->len)
        mw_facts_add(facts, "Memory tier",
                     "nodes without CPUs (%s) served %s samples, counted as neither local nor remote",
                     tiers->str, mw_cell_count(mw_json_number(run, "tier")).text);
    if (nearest < farthest)
        mw_facts_add(facts, "Distances", "remote nodes are from %.0f to %.0f away, where local is 10",
                     nearest, farthest);
}

json_t *mw_facts_of_run(const json_t *run)
{
    json_t *facts = json_array();
    add_program(facts, run);
    add_selection(facts, json_object_get(run, "selection"));
    add_source(facts, run);
    add_samples(facts, run);
    add_placement(facts, run);
    add_notes(facts, run);
    return facts;
}

json_t *mw_facts_of_traffic(const json_t *run)
{
    json_t *facts = json_array();
    double placed = mw_json_placed(run);
    if (placed > 0) {
        mw_facts_add(facts, "Remote", "%s of %s samples", mw_cell_remote(run).text,
                     mw_cell_count(placed).text);
        add_topology(facts, run);
    }
    mw_facts_add_levels(facts, run, mw_json_number(run, "addressed"));
    return facts;
}
