/* pfm_encode EVENT: libpfm4's encoding for the PMU in LIBPFM_FORCE_PMU, in the form of the stand-in's log. */
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct perf_event_attr attr = { .size = sizeof(attr) };
    pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof(argument) };
    if (argc != 2)
        return 2;
    int err = pfm_initialize();
    if (!err)
        err = pfm_get_os_event_encoding(argv[1], PFM_PLM3, PFM_OS_PERF_EVENT, &argument);
    if (err) {
        fprintf(stderr, "%s: %s\n", argv[1], pfm_strerror(err));
        return 1;
    }
    printf("config=0x%llx config1=0x%llx\n", (unsigned long long)attr.config,
           (unsigned long long)attr.config1);
    return 0;
}
