/* A recording that is cut or corrupted at any byte gives a report marked incomplete, or an error. */
#include "recording.h"
#include "report/format.h"

#include <unistd.h>

#define SAMPLES 12

static void write_recording(void)
{
    BEGIN_IMAGE(.key = 1, .flags = MW_PROCESS_TOUCHES, .period_ns = MS);
    fact(NODE_DIR "online", "0\n");
    IN_PROCESS(MODULE, module, "abcd /opt/absent", .start = 0x1000, .end = 0x9000);
    IN_PROCESS(SITE, site, nullptr, .id = 2, .kind = MW_SITE_SHARED, .depth = 2,
               .frames = { 0x1100, 0x1200 });
    IN_PROCESS(SITE_TOTAL, site_total, nullptr, .id = 1, .allocations = 1, .bytes = 4096);
    IN_PROCESS(MAPPING, mapping, nullptr, .start = BLOCK, .bytes = PAGE, .segment = 1, .site = 2);
    IN_PROCESS(MARK, mark, "solve", .time_ns = 1);
    IN_THREAD(POLICY, policy, .mode = 3, .nodes = { 1 });
    for (uint64_t i = 0; i < SAMPLES; i++) {
        thread(i / 4);
        fault(i, i, 1);
        SAMPLE(i + 1, i / 2, .ip = 0x1300 + i, .flags = MW_SAMPLE_HARDWARE, .latency = 40 + i);
    }
    end_image();
}

/* Returns whether the report claims to be complete. */
static bool report(void)
{
    g_autoptr(GError) error = nullptr;
    json_auto_t *document = mw_document_load(made.dir, &(struct mw_profile_options){ 0 }, &error);
    if (!document) {
        assert_non_null(strstr(error->message, "; "));
        return false;
    }
    FILE *out = fopen("/dev/null", "we");
    g_assert(out);
    mw_text_write(document, &(struct mw_format_options){ 0 }, out);
    mw_json_write(document, &(struct mw_format_options){ 0 }, out);
    fclose(out);
    return json_is_true(json_object_get(json_object_get(document, "run"), "complete"));
}

static void replace(const char *path, const char *content, size_t bytes)
{
    assert_int_equal(truncate(path, 0), 0);
    assert_true(
        g_file_set_contents_full(path, content, (gssize)bytes, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
}

typedef void damager(const char *path, char *content, size_t bytes, size_t at);

static void damage_everywhere(damager *damage)
{
    write_recording();
    assert_true(report());
    g_autofree char *host = g_build_filename(made.dir, "run", "host", nullptr);
    g_autoptr(GDir) listing = g_dir_open(host, 0, nullptr);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(host, name, nullptr), *content = nullptr;
        size_t bytes;
        assert_true(g_file_get_contents(path, &content, &bytes, nullptr));
        for (size_t at = 0; at < bytes; at++) {
            g_autofree char *copy = g_memdup2(content, bytes);
            damage(path, copy, bytes, at);
        }
        replace(path, content, bytes);
    }
    assert_true(report());
}

static void cut(const char *path, char *content, size_t, size_t at)
{
    replace(path, content, at);
    assert_false(report());
}

static void flip(const char *path, char *content, size_t bytes, size_t at)
{
    content[at] = (char)(content[at] ^ 1 << at % 8);
    replace(path, content, bytes);
    bool is_unused = at >= offsetof(struct mw_file_header, reserved) && at < sizeof(struct mw_file_header);
    assert_int_equal(report(), is_unused);
}

/* With the checksum mended, the wrong values get through to the analysis, which must survive them. */
static void flip_unnoticed(const char *path, char *content, size_t bytes, size_t at)
{
    const size_t first = sizeof(struct mw_file_header) + sizeof(struct mw_chunk_header);
    content[at] = (char)(content[at] ^ 0x41 << at % 2);
    uint32_t checksum = mw_checksum((uint8_t *)content + first, bytes - first);
    memcpy(content + first - sizeof(checksum), &checksum, sizeof(checksum));
    replace(path, content, bytes);
    report();
}

static void cut_at_every_byte(void **)
{
    damage_everywhere(cut);
}

static void corrupted_at_every_byte(void **)
{
    damage_everywhere(flip);
}

static void corrupted_behind_a_good_checksum(void **)
{
    damage_everywhere(flip_unnoticed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(cut_at_every_byte),
        RECORDING_TEST(corrupted_at_every_byte),
        RECORDING_TEST(corrupted_behind_a_good_checksum),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
