#include "report/facts.h"

#include "report/terminal.h"

json_t *mw_facts_of_memory(const json_t *object)
{
    json_t *facts = json_array();
    g_autoptr(GString) text = g_string_new(mw_json_text(object, "kind"));
    double allocations = mw_json_number(object, "allocations");
    if (mw_json_has(object, "variable"))
        g_string_append_printf(text, " '%s'", mw_json_text(object, "variable"));
    if (mw_json_has(object, "bytes"))
        g_string_append_printf(text, ", %s", mw_cell_bytes(mw_json_number(object, "bytes")).text);
    if (allocations > 1)
        g_string_append_printf(text, " in %s allocations", mw_cell_count(allocations).text);
    if (allocations != 1 && mw_json_has(object, "largest_block"))
        g_string_append_printf(text, ", the largest sampled %s",
                               mw_cell_bytes(mw_json_number(object, "largest_block")).text);
    mw_facts_add(facts, "Id", "%s", mw_json_text(object, "id"));
    mw_facts_add(facts, "Memory", "%s", text->str);
    if (mw_json_has(object, "file"))
        mw_facts_add(facts, "File", "%s", mw_json_text(object, "file"));
    return facts;
}

static void add_use(json_t *facts, const json_t *object)
{
    double samples = mw_json_number(object, "samples"), threads = mw_json_number(object, "thread_count");
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "%s, %s of them stores", mw_cell_count(samples).text,
                    mw_cell_share(mw_json_number(object, "stores"), samples).text);
    if (threads > 0)
        g_string_append_printf(text, ", from %.0f thread%s", threads, threads == 1 ? "" : "s");
    if (mw_json_number(object, "unplaced") < samples && mw_json_has(object, "remote"))
        g_string_append_printf(text, "; %s remote", mw_cell_remote(object).text);
    if (mw_json_number(object, "tier") > 0)
        g_string_append_printf(text, "; %s in a memory tier",
                               mw_cell_share(mw_json_number(object, "tier"), samples).text);
    mw_facts_add(facts, "Samples", "%s", text->str);
    const json_t *counted = json_object_get(object, "counted");
    if (json_is_object(counted))
        mw_facts_add(facts, "Counted", "about %s accesses or more, in the loops that have %s of its samples",
                     mw_cell_count(mw_json_number(counted, "accesses")).text,
                     mw_cell_share(mw_json_number(counted, "samples"), samples).text);
}

static void add_hardware(json_t *facts, const json_t *object)
{
    const json_t *latency = json_object_get(object, "latency"),
                 *estimated = json_object_get(object, "estimated");
    mw_facts_add_levels(facts, object, mw_json_number(object, "samples"));
    if (json_is_object(latency))
        mw_facts_add(facts, "Latency", "median %.0f cycles, 90th percentile %.0f, 99th %.0f",
                     mw_json_number(latency, "p50"), mw_json_number(latency, "p90"),
                     mw_json_number(latency, "p99"));
    if (mw_json_has(object, "tlb_misses"))
        mw_facts_add(
            facts, "TLB misses", "%s of samples",
            mw_cell_share(mw_json_number(object, "tlb_misses"), mw_json_number(object, "samples")).text);
    if (mw_json_has(estimated, "accesses"))
        mw_facts_add(facts, "Estimate", "%s events of the kind sampled (samples times period)",
                     mw_cell_count(mw_json_number(estimated, "accesses")).text);
    if (mw_json_has(estimated, "remote_dram"))
        mw_facts_add(facts, "Estimate", "%s loads from remote DRAM (%s)",
                     mw_cell_count(mw_json_number(estimated, "remote_dram")).text,
                     mw_json_text(estimated, "dram_basis"));
}

json_t *mw_facts_of_use(const json_t *object)
{
    json_t *facts = json_array();
    add_use(facts, object);
    add_hardware(facts, object);
    return facts;
}

static void append_cause(GString *text, const json_t *touch)
{
    const char *cause = mw_json_text(touch, "cause");
    if (mw_json_number(touch, "threads") > 1)
        g_string_append_printf(text, " by %.0f threads", mw_json_number(touch, "threads"));
    else
        g_string_append_printf(text, " by thread %.0f", mw_json_number(touch, "thread"));
    if (g_str_equal(cause, "policy"))
        g_string_append(text, ", but a memory policy chose the node");
    else if (g_str_equal(cause, "recycled"))
        g_string_append(text, ", before the allocator recycled this memory");
    else if (g_str_equal(cause, "inferred"))
        g_string_append(text, " (inferred)");
}

char *mw_facts_line(const json_t *line, const char *place)
{
    const char *unseen =
        g_str_equal(mw_json_text(line, "cause"), "inferred") ? "at start-up" : "in a system call";
    GString *text = g_string_new(mw_json_has(line, "function") ? place : unseen);
    if (mw_json_has(line, "cause"))
        append_cause(text, line);
    return g_string_free(text, FALSE);
}

json_t *mw_facts_of_advice(const json_t *object)
{
    json_t *facts = json_array();
    const json_t *advice = json_object_get(object, "advice"), *evidence = json_object_get(advice, "evidence"),
                 *expected = json_object_get(advice, "expected");
    if (!mw_json_has(advice, "pattern"))
        return facts;
    mw_facts_add(facts, "Pattern", "%s", mw_json_text(advice, "pattern"));
    for (size_t i = 0; i < json_array_size(evidence); i++)
        if (json_is_string(json_array_get(evidence, i)))
            mw_facts_add(facts, "", "%s", json_string_value(json_array_get(evidence, i)));
    mw_facts_add(facts, "Advice", "%s. %s", mw_json_text(advice, "action"), mw_json_text(advice, "summary"));
    g_autofree char *place = mw_json_place(json_object_get(advice, "change"));
    if (mw_json_has(advice, "change"))
        mw_facts_add(facts, "Change", "%s", place);
    if (json_is_object(expected))
        mw_facts_add(facts, "Would give", "%s remote, with %s on the busiest node",
                     mw_cell_share(mw_json_number(expected, "remote_share"), 1).text,
                     mw_cell_share(mw_json_number(expected, "busiest_node_share"), 1).text);
    return facts;
}
