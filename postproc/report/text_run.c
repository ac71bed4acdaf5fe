#include "report/text.h"

#define MAX_PROCESSES 16

static int by_samples(const void *a, const void *b)
{
    double x = mw_json_number(*(json_t *const *)a, "samples"),
           y = mw_json_number(*(json_t *const *)b, "samples");
    return (x < y) - (x > y);
}

static void print_process(FILE *out, const json_t *process)
{
    g_autofree char *program = g_path_get_basename(mw_json_text(process, "program"));
    g_autofree char *text = g_strdup_printf("%s on %s", program, mw_json_text(process, "host"));
    g_autofree char *fitted = mw_terminal_fit(text, MW_COLUMNS - 45);
    fprintf(out, "%9.0f %5s %7.0f %12s %7s  %s\n", mw_json_number(process, "pid"),
            mw_json_has(process, "rank") ? mw_cell_count(mw_json_number(process, "rank")).text : "-",
            mw_json_number(process, "threads"), mw_cell_count(mw_json_number(process, "samples")).text,
            mw_cell_remote(process).text, fitted);
}

static void print_processes(FILE *out, const json_t *list)
{
    g_autoptr(GPtrArray) busy = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(list); i++)
        if (mw_json_number(json_array_get(list, i), "samples") > 0)
            g_ptr_array_add(busy, json_array_get(list, i));
    if (busy->len < 2)
        return;
    g_ptr_array_sort(busy, by_samples);
    mw_terminal_heading(out, "Processes (choose one with --pid or --rank)");
    fputs("      pid  rank threads      samples  remote  program\n", out);
    for (guint i = 0; i < MIN(busy->len, MAX_PROCESSES); i++)
        print_process(out, busy->pdata[i]);
    if (busy->len > MAX_PROCESSES)
        fprintf(out, "  and %u more, listed by --format json\n", busy->len - MAX_PROCESSES);
}

void mw_text_facts(FILE *out, const json_t *facts)
{
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const json_t *fact = json_array_get(facts, i);
        g_autofree char *label = g_strconcat("  ", mw_json_text(fact, "label"), nullptr);
        mw_terminal_field(out, MW_TEXT_INDENT, label, "%s", mw_json_text(fact, "text"));
    }
}

void mw_text_run(FILE *out, const json_t *run)
{
    if (mw_json_has(run, "verdict"))
        MW_FIELD(out, "Verdict", "%s", mw_json_text(json_object_get(run, "verdict"), "summary"));
    json_auto_t *trust = mw_facts_of_run(run), *traffic = mw_facts_of_traffic(run);
    mw_text_facts(out, trust);
    if (json_array_size(traffic))
        mw_terminal_heading(out, "All memory");
    mw_text_facts(out, traffic);
    mw_terminal_matrix(out, run, json_object_get(run, "matrix"));
    print_processes(out, json_object_get(run, "process_list"));
}
