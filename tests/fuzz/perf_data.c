/* Imports the input as perf.data. Whatever is accepted must open as a recording with as many samples. */
#include "import/convert.h"
#include "scratch.h"
#include "trace/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) contents = g_bytes_new_static(data, size);
    g_autoptr(GError) error = nullptr;
    struct mw_conversion done;
    if (!mw_convert_perf_data(contents, UINT64_MAX, SCRATCH, &done, &error)) {
        g_assert_nonnull(error);
        return 0;
    }
    struct mw_trace *trace = mw_trace_open(SCRATCH, nullptr, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(trace->samples, ==, done.samples);
    mw_trace_close(trace);
    remove_tree(SCRATCH);
    return 0;
}
