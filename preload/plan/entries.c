#include "plan/entries.h"

#include "output/journal.h"
#include "runtime/environment.h"
#include "runtime/process.h"
#include "runtime/settings.h"
#include "unwind/paths.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <sys/stat.h>
#include <unistd.h>

/* Tells children that the plan's faults have been reported. */
#define READ_MARK "_MEMWATCH_PLAN_READ"
#define NOT_IN_PLAN MW_PLAN_MODULES

struct mw_plan *mw_plan;
uint64_t mw_plan_nodes[MW_NODE_MASK_WORDS];

static const char *file_name;
static struct stat first_stderr;

/* Later on, the host may have opened a file of its own as descriptor 2. */
static bool has_first_stderr(void)
{
    struct stat now = { .st_ino = 0 };
    return !mw_syscall(SYS_fstat, STDERR_FILENO, &now) && now.st_ino == first_stderr.st_ino &&
           now.st_dev == first_stderr.st_dev;
}

void mw_plan_complain(unsigned line, const char *format, ...)
{
    MW_TEXT(text, 1024);
    va_list arguments;
    va_start(arguments, format);
    mw_text_add(&text, "%s:%u: ", file_name, line);
    mw_text_add_list(&text, format, arguments);
    va_end(arguments);
    if (has_first_stderr())
        mw_say("%s", text.chars);
    if (MW_LOAD(mw_process.phase) != MW_PLACING)
        mw_note(MW_NOTE_WARNING, "%s", text.chars);
}

static void complain_of_text(unsigned line, const char *problem)
{
    mw_plan_complain(line, "%s", problem);
}

static void keep_silent(unsigned, const char *)
{
}

static bool has_build_id(const struct mw_module *module, const struct mw_plan_module *wanted)
{
    return mw_word_is(wanted->build_id, module->description, strcspn(module->description, " "));
}

static bool has_name(const struct mw_module *module, const struct mw_plan_module *wanted)
{
    const char *slash = strrchr(module->description, '/');
    MW_TEXT(name, NAME_MAX + 1);
    mw_text_add(&name, "%s", slash ? slash + 1 : "");
    for (size_t i = 0; i < name.length; i++)
        if (!mw_plan_name_allows(name.chars[i]))
            name.chars[i] = '_';
    return mw_word_is(wanted->name, name.chars, name.length);
}

static const struct mw_module *find_module(const struct mw_plan_module *wanted,
                                           bool (*fits)(const struct mw_module *,
                                                        const struct mw_plan_module *))
{
    const struct mw_module *module;
    for (unsigned i = 0; (module = mw_module_numbered(i)); i++)
        if (!MW_LOAD(module->unloaded_ns) && fits(module, wanted))
            return module;
    return nullptr;
}

const struct mw_module *mw_entries_module(unsigned index)
{
    return find_module(&mw_plan->modules[index], has_build_id);
}

static bool is_stale(const struct mw_plan_module *wanted)
{
    if (find_module(wanted, has_build_id) || !find_module(wanted, has_name))
        return false;
    mw_plan_complain(wanted->line,
                     "the entries for %.*s are stale, as it has been rebuilt; skipping them. Record "
                     "again and make a new plan.",
                     wanted->name.length, wanted->name.chars);
    return true;
}

static bool lies_outside(const struct mw_plan_path *path, const struct mw_plan_frame *frame)
{
    const struct mw_module *module = mw_entries_module(frame->module);
    uintptr_t address = module ? module->bias + frame->offset : 0;
    if (!module || (address >= module->start && address + path->bytes <= module->end))
        return false;
    mw_plan_complain(path->line,
                     "offset 0x%lx lies outside its module; skipping this object. Make a new plan.",
                     frame->offset);
    return true;
}

static void check_paths(void)
{
    bool stale[MW_PLAN_MODULES];
    for (unsigned i = 0; i < mw_plan->module_count; i++)
        stale[i] = is_stale(&mw_plan->modules[i]);
    for (const struct mw_plan_path *path = mw_plan->paths; path < mw_plan->paths + mw_plan->path_count;
         path++) {
        struct mw_plan_object *object = &mw_plan->objects[path->object];
        for (unsigned i = 0; i < path->depth && object->policy; i++)
            if (stale[path->frames[i].module] || lies_outside(path, &path->frames[i]))
                object->policy = MW_PLACE_NOTHING;
    }
}

static void check_nodes(void)
{
    long err = mw_syscall(SYS_get_mempolicy, 0, mw_plan_nodes, MW_PLAN_NODE_IDS + 1, 0, MPOL_F_MEMS_ALLOWED);
    if (err && mw_plan->object_count)
        mw_plan_complain(mw_plan->objects[0].line,
                         "memory policies are refused (%s); placing nothing. In a "
                         "container, add the capability SYS_NICE.",
                         mw_text_error((int)err));
    for (struct mw_plan_object *object = mw_plan->objects; object < mw_plan->objects + mw_plan->object_count;
         object++) {
        if (err)
            object->policy = MW_PLACE_NOTHING;
        for (unsigned i = 0; i < object->part_count && object->policy; i++) {
            unsigned node = object->parts[i].node;
            if (mw_plan_nodes[node / 64] >> node % 64 & 1)
                continue;
            mw_plan_complain(object->line,
                             "node %u has no memory for this process; skipping %.*s. Make the plan for "
                             "this machine's nodes.",
                             node, object->name.length, object->name.chars);
            object->policy = MW_PLACE_NOTHING;
        }
    }
}

/* Also passes the plan on to children, by a path that holds in any folder. Returns whether they need telling.
 */
static bool is_first_reader(void)
{
    MW_TEXT(path, 2 * PATH_MAX);
    mw_add_absolute_path(&path, file_name, strlen(file_name));
    const char *read = mw_environment_get(READ_MARK);
    mw_environment_set(mw_settings[MW_SET_PLAN].env, path.chars);
    mw_environment_set(READ_MARK, path.chars);
    return !read || strcmp(read, path.chars) != 0;
}

static bool read_plan(struct mw_plan *plan, char *text, bool is_first)
{
    long bytes = text && plan ? mw_sys_read_text(file_name, text, MW_PLAN_FILE_BYTES + 3) : -ENOMEM;
    if (bytes < 0 && is_first)
        mw_complain("cannot read the plan %s (%s); running without it. Check MEMWATCH_PLAN.", file_name,
                    mw_text_error((int)bytes));
    if (bytes < 0 || !mw_plan_parse(text, bytes, plan, is_first ? complain_of_text : keep_silent))
        return false;
    const struct mw_plan_module *program = &plan->modules[0];
    mw_modules_refresh();
    if (find_module(program, has_build_id))
        return true;
    if (!is_stale(program) && is_first)
        mw_say("%s is for %.*s, not %s; it applies only if that build is started from here.", file_name,
               program->name.length, program->name.chars, program_invocation_short_name);
    return false;
}

bool mw_entries_load(void)
{
    file_name = mw_setting_text(MW_SET_PLAN);
    mw_syscall(SYS_fstat, STDERR_FILENO, &first_stderr);
    char *text = mw_map(MW_PLAN_FILE_BYTES + MW_PAGE_BYTES);
    struct mw_plan *plan = mw_map(sizeof(*plan));
    if (!read_plan(plan, text, is_first_reader())) {
        mw_unmap(text, MW_PLAN_FILE_BYTES + MW_PAGE_BYTES);
        mw_unmap(plan, sizeof(*plan));
        return false;
    }
    mw_plan = plan;
    check_paths();
    check_nodes();
    return true;
}

static unsigned index_in_plan(const struct mw_module *module)
{
    for (unsigned i = 0; module && i < mw_plan->module_count; i++)
        if (has_build_id(module, &mw_plan->modules[i]))
            return i;
    return NOT_IN_PLAN;
}

static bool begins_with(const struct mw_plan_frame *frames, unsigned depth, const struct mw_plan_path *path)
{
    for (unsigned i = 0; i < path->depth; i++)
        if (i == depth || frames[i].module != path->frames[i].module ||
            frames[i].offset != path->frames[i].offset)
            return false;
    return true;
}

/* Frames in modules that the plan does not name are passed over, so an update of libc does not spoil it. */
unsigned mw_entry_of_site(uint32_t site, enum mw_plan_kind kind)
{
    struct mw_site_record record;
    struct mw_plan_frame frames[MW_MAX_DEPTH];
    unsigned depth = 0;
    mw_site_describe(site, &record);
    for (unsigned i = 0; i < record.depth && record.kind == MW_SITE_HEAP; i++) {
        const struct mw_module *module = mw_module_seek(record.frames[i] - 1);
        unsigned index = index_in_plan(module);
        if (module && index != NOT_IN_PLAN)
            frames[depth++] = (struct mw_plan_frame){ record.frames[i] - module->bias, index };
    }
    for (const struct mw_plan_path *path = mw_plan->paths; path < mw_plan->paths + mw_plan->path_count;
         path++)
        if (path->kind == kind && mw_plan->objects[path->object].policy && begins_with(frames, depth, path))
            return path->object + 1;
    return 0;
}
