/* The figures of the JSON document, from recordings whose answers can be worked out by hand. */
#include "recording.h"

#define L1_HIT 0x10268100142
#define LOCAL_DRAM 0x11a68201042
#define REMOTE_DRAM 0x13668202042

static json_t *document(void)
{
    return mw_document_new(analyse((struct mw_profile_options){ 0 }), nullptr);
}

static void assert_field(const json_t *json, const char *key, const char *expected)
{
    char *text = json_dumps(json_object_get(json, key), JSON_COMPACT | JSON_ENCODE_ANY);
    assert_non_null(text);
    assert_string_equal(text, expected);
    free(text);
}

static void hardware_sample(uint64_t site, uint64_t data_src, uint64_t latency)
{
    IN_THREAD(SAMPLE, sample, .time_ns = 5 * MS, .address = BLOCK, .site = site, .data_src = data_src,
              .latency = latency, .flags = MW_SAMPLE_HARDWARE | MW_SAMPLE_LOAD);
}

static void hardware_samples_rank_by_latency_and_give_estimates(void **)
{
    BEGIN_IMAGE(.key = 1, .source = MW_SOURCE_PEBS, .flags = MW_PROCESS_TOUCHES);
    IN_PROCESS(EVENT, event, "mem-loads", .period = 1000);
    IN_PROCESS(SITE, site, "slow", .id = 2, .flags = MW_SITE_NAMED);
    fault(1, 0, 1);
    thread(1);
    for (uint64_t i = 1; i <= 10; i++)
        hardware_sample(2, i <= 9 ? REMOTE_DRAM : LOCAL_DRAM, 100 * i);
    for (int i = 0; i < 50; i++)
        hardware_sample(1, i ? L1_HIT : REMOTE_DRAM, 5);
    IN_THREAD(COUNTER, counter, .kind = MW_COUNTER_REMOTE_DRAM, .value = 5000, .enabled_ns = 2,
              .running_ns = 1);

    json_auto_t *report = document();
    const json_t *first = json_array_get(json_object_get(report, "objects"), 0);
    assert_field(first, "name", "\"slow\"");
    assert_field(first, "remote", "10");
    assert_field(first, "hardware_remote", "9");
    assert_field(json_object_get(first, "estimated"), "accesses", "10000");
    assert_field(json_object_get(first, "estimated"), "local_dram", "null");
    assert_field(json_object_get(first, "estimated"), "remote_dram", "9000");
    assert_field(json_object_get(first, "latency"), "p50", "500");
    assert_field(json_object_get(first, "latency"), "p90", "900");
    assert_field(json_object_get(json_object_get(report, "run"), "levels"), "l1", "49");
}

static void the_map_shows_who_uses_which_part(void **)
{
    BEGIN_IMAGE(.key = 1, .flags = MW_PROCESS_TOUCHES);
    fault(1, 0, 1024);
    SAMPLE(10, 0);
    thread(1);
    SAMPLE(990, 1023, .flags = MW_SAMPLE_STORE);
    SAMPLE(990, 1023);
    IN_THREAD(SAMPLE, sample, .time_ns = 20 * MS);
    IN_THREAD(SAMPLE, sample, .time_ns = 20 * MS, .address = BLOCK, .flags = MW_SAMPLE_LATE);

    json_auto_t *report = document();
    const json_t *run = json_object_get(report, "run"),
                 *object = json_array_get(json_object_get(report, "objects"), 0);
    const json_t *rows = json_object_get(json_object_get(object, "map"), "rows");
    assert_field(run, "samples", "5");
    assert_field(run, "addressed", "4");
    assert_field(run, "attributed", "3");
    assert_field(object, "matrix", "[[1,0],[2,0]]");
    assert_field(object, "pages", "[2,0]");
    assert_field(object, "stores", "1");
    assert_int_equal(json_integer_value(json_array_get(json_array_get(rows, 0), 0)), 1);
    assert_int_equal(json_integer_value(json_array_get(json_array_get(rows, 1), 31)), 2);
    const json_t *remote = json_object_get(json_object_get(object, "timeline"), "remote");
    assert_int_equal(json_integer_value(json_array_get(remote, 39)), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(hardware_samples_rank_by_latency_and_give_estimates),
        RECORDING_TEST(the_map_shows_who_uses_which_part),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
