#include "report/text.h"

#include <string.h>

#define PLACE_COLUMNS (MW_COLUMNS - MW_TEXT_INDENT - 6)
/* Lines below this share of an object's samples are noise. */
#define LEAST_SHARE 0.02

static char *fitted_place(const json_t *frame)
{
    g_autofree char *place = mw_json_place(frame);
    return mw_terminal_fit(place, PLACE_COLUMNS);
}

static void print_memory(FILE *out, const json_t *object)
{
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
    MW_FIELD(out, "Id", "%s", mw_json_text(object, "id"));
    MW_FIELD(out, "Memory", "%s", text->str);
    if (mw_json_has(object, "file"))
        MW_FIELD(out, "File", "%s", mw_json_text(object, "file"));
}

static void print_place(FILE *out, const char *label, const json_t *frame)
{
    g_autofree char *place = fitted_place(frame);
    mw_terminal_field(out, MW_TEXT_INDENT, label, "%s", place);
}

static void print_origin(FILE *out, const json_t *object)
{
    const json_t *site = json_object_get(object, "site");
    bool is_global = g_str_equal(mw_json_text(object, "kind"), "global");
    bool name_says_it = strstr(mw_json_text(object, "name"), mw_json_text(site, "function"));
    if (json_is_object(site) && (is_global || !name_says_it))
        print_place(out, is_global ? "  Declared" : "  Made in", site);
    if (mw_json_has(object, "via"))
        print_place(out, "  Called from", json_object_get(object, "via"));
}

static void print_use(FILE *out, const json_t *object)
{
    double samples = mw_json_number(object, "samples"), threads = mw_json_number(object, "thread_count");
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s, %s of them stores", mw_cell_count(samples).text,
                    mw_cell_share(mw_json_number(object, "stores"), samples).text);
    if (threads > 0)
        g_string_append_printf(text, ", from %.0f thread%s", threads, threads == 1 ? "" : "s");
    if (mw_json_number(object, "unplaced") < samples && mw_json_has(object, "remote"))
        g_string_append_printf(text, "; %s remote", mw_cell_remote(object).text);
    if (mw_json_number(object, "tier") > 0)
        g_string_append_printf(text, "; %s in a memory tier",
                               mw_cell_share(mw_json_number(object, "tier"), samples).text);
    MW_FIELD(out, "Samples", "%s", text->str);
}

static void print_hardware(FILE *out, const json_t *object)
{
    const json_t *latency = json_object_get(object, "latency"),
                 *estimated = json_object_get(object, "estimated");
    mw_text_levels(out, object, mw_json_number(object, "samples"));
    if (json_is_object(latency))
        MW_FIELD(out, "Latency", "median %.0f cycles, 90th percentile %.0f, 99th %.0f",
                 mw_json_number(latency, "p50"), mw_json_number(latency, "p90"),
                 mw_json_number(latency, "p99"));
    if (mw_json_has(object, "tlb_misses"))
        MW_FIELD(out, "TLB misses", "%s of samples",
                 mw_cell_share(mw_json_number(object, "tlb_misses"), mw_json_number(object, "samples")).text);
    if (mw_json_has(estimated, "accesses"))
        MW_FIELD(out, "Estimate", "%s events of the kind sampled (samples times period)",
                 mw_cell_count(mw_json_number(estimated, "accesses")).text);
    if (mw_json_has(estimated, "remote_dram"))
        MW_FIELD(out, "Estimate", "%s loads from remote DRAM (%s)",
                 mw_cell_count(mw_json_number(estimated, "remote_dram")).text,
                 mw_json_text(estimated, "dram_basis"));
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

static void print_lines(FILE *out, const char *label, const json_t *object, const char *key, size_t most)
{
    const json_t *lines = json_object_get(object, key);
    double samples = mw_json_number(object, "samples");
    for (size_t i = 0; i < MIN(json_array_size(lines), most); i++) {
        const json_t *line = json_array_get(lines, i);
        if (i && mw_json_number(line, "samples") < LEAST_SHARE * samples)
            continue;
        const char *unseen =
            g_str_equal(mw_json_text(line, "cause"), "inferred") ? "at start-up" : "in a system call";
        g_autofree char *place = mw_json_has(line, "function") ? fitted_place(line) : g_strdup(unseen);
        g_autofree char *share =
            g_strdup_printf("%-*s%4s ", MW_TEXT_INDENT, i ? "" : label,
                            mw_cell_share(mw_json_number(line, "samples"), samples).text);
        g_autoptr(GString) text = g_string_new(place);
        if (mw_json_has(line, "cause"))
            append_cause(text, line);
        mw_terminal_field(out, MW_TEXT_INDENT + 5, share, "%s", text->str);
    }
}

void mw_text_advice(FILE *out, const json_t *object)
{
    const json_t *advice = json_object_get(object, "advice"), *evidence = json_object_get(advice, "evidence"),
                 *expected = json_object_get(advice, "expected");
    if (!mw_json_has(advice, "pattern"))
        return;
    MW_FIELD(out, "Pattern", "%s", mw_json_text(advice, "pattern"));
    for (size_t i = 0; i < json_array_size(evidence); i++)
        if (json_is_string(json_array_get(evidence, i)))
            MW_FIELD(out, "", "%s", json_string_value(json_array_get(evidence, i)));
    MW_FIELD(out, "Advice", "%s. %s", mw_json_text(advice, "action"), mw_json_text(advice, "summary"));
    if (mw_json_has(advice, "change"))
        print_place(out, "  Change", json_object_get(advice, "change"));
    if (json_is_object(expected))
        MW_FIELD(out, "Would give", "%s remote, with %s on the busiest node",
                 mw_cell_share(mw_json_number(expected, "remote_share"), 1).text,
                 mw_cell_share(mw_json_number(expected, "busiest_node_share"), 1).text);
}

void mw_text_object(FILE *out, const json_t *run, const json_t *object, size_t lines)
{
    print_memory(out, object);
    print_origin(out, object);
    print_use(out, object);
    print_hardware(out, object);
    print_lines(out, "  First touch", object, "first_touch", lines);
    print_lines(out, "  Accessed at", object, "access_lines", lines);
    mw_terminal_matrix(out, run, json_object_get(object, "matrix"));
    mw_text_advice(out, object);
}
