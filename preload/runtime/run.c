#include "runtime/run.h"

#include "os/clock.h"
#include "os/sys.h"
#include "output/folder.h"
#include "output/journal.h"
#include "runtime/environment.h"
#include "runtime/settings.h"

#include <limits.h>

/* Before the run's name in a child's environment. Alone, it says that the run is abandoned. */
#define INHERITED '+'
#define NAME_BYTES 96

static char *name_for_children;

uint64_t mw_run_rank_plus_1(void)
{
    static const char *const names[] = { "OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                         "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "SLURM_PROCID" };
    for (size_t i = 0; i < MW_COUNT(names); i++) {
        const char *text = mw_environment_get(names[i]);
        /* A batch script has a SLURM_PROCID too, but no step. */
        bool in_job = strcmp(names[i], "SLURM_PROCID") != 0 || mw_environment_get("SLURM_STEP_ID");
        uint64_t rank;
        if (text && in_job && mw_text_number(&text, &rank))
            return rank + 1;
    }
    return 0;
}

static const char *inherited_name(void)
{
    const char *name = mw_environment_get(mw_settings[MW_SET_RUN].env);
    return name && name[0] == INHERITED ? name + 1 : nullptr;
}

bool mw_run_is_led_here(void)
{
    return !inherited_name() && mw_run_rank_plus_1() <= 1;
}

bool mw_run_is_abandoned(void)
{
    return inherited_name() && !*inherited_name();
}

/* What all ranks of a job have in common, on every host. A checksum, since some of it is secret. */
static uint32_t job_number(void)
{
    static const char *const launchers[][2] = {
        { "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports" },
        { "PMIX_NAMESPACE", "SLURM_JOB_ID" },
        { "PMI_KVSNAME", "PMI_JOBID" },
        { "PALS_APID", "PALS_APID" },
        { "SLURM_STEP_ID", "SLURM_JOB_ID" },
    };
    MW_TEXT(common, 1024);
    /* Inside a Slurm step, each mpirun is a job of its own: the step names only ranks that Slurm started. */
    size_t count = MW_COUNT(launchers) - (mw_environment_get("PMI_RANK") && !mw_environment_get("PMI_JOBID"));
    for (size_t i = 0; i < count && !common.length; i++) {
        const char *first = mw_environment_get(launchers[i][0]),
                   *second = mw_environment_get(launchers[i][1]);
        if (first)
            mw_text_add(&common, "%s %s", first, second ? second : "");
    }
    if (!common.length)
        mw_text_add(&common, "%ld", mw_syscall(SYS_getppid));
    return mw_checksum((const uint8_t *)common.chars, common.length);
}

/* Keeps a name to one harmless part of a path. */
static void add_file_name(struct mw_text *text, const char *name)
{
    size_t first = text->length;
    mw_text_add(text, "%.*s", NAME_BYTES - 2, name);
    for (char *at = text->chars + first; *at; at++)
        if (*at == '/' || (unsigned char)*at <= ' ' || (*at == '.' && at == text->chars + first))
            *at = '_';
}

const char *mw_run_join(void)
{
    static char folder_chars[PATH_MAX];
    struct mw_text folder = { folder_chars, sizeof(folder_chars), 0 };
    const char *given = inherited_name() ? inherited_name() : mw_setting_text(MW_SET_RUN),
               *out = mw_setting_text(MW_SET_OUT);
    uint64_t number = mw_run_rank_plus_1() ? job_number() : (uint64_t)mw_syscall(SYS_getpid);
    MW_TEXT(name, NAME_BYTES);
    mw_text_add(&name, "+");
    if (given)
        add_file_name(&name, given);
    else if (mw_run_rank_plus_1())
        mw_text_add(&name, "job-%lu", number);
    else
        mw_text_add(&name, "%lu-%lu", mw_clock_read_ns(CLOCK_REALTIME) / 1000000, number);
    mw_add_absolute_path(&folder, out ? out : "memwatch-", PATH_MAX);
    if (!out) {
        add_file_name(&folder, program_invocation_short_name);
        mw_text_add(&folder, "-%lu", number);
    }
    int err = mw_folder_make(folder.chars, name.chars + 1);
    if (err) {
        mw_say("cannot create the recording in %s (%s); not recording. Set MEMWATCH_OUT to a folder that you "
               "can write to.",
               folder.chars, mw_text_error(err));
        return nullptr;
    }
    name_for_children = mw_environment_set(mw_settings[MW_SET_RUN].env, name.chars);
    mw_environment_set(mw_settings[MW_SET_OUT].env, folder.chars);
    return folder.chars;
}

void mw_run_abandon(void)
{
    /* The entry must still be ours: a server may have put its title there. */
    if (name_for_children && name_for_children[0] == INHERITED)
        name_for_children[1] = '\0';
    else if (!name_for_children)
        mw_environment_set(mw_settings[MW_SET_RUN].env, "+");
}
