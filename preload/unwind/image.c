/* Everything is read through mw_sys_peek: another thread may be unloading the module. */
#include "unwind/image.h"

#include "mw_digest.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define MAX_SEGMENTS 48
#define MAX_BUILD_ID_BYTES 64

static size_t read_segments(const struct link_map *entry, bool is_program, ElfW(Phdr) * segments)
{
    ElfW(Ehdr) header;
    uintptr_t address = 0;
    size_t count = 0;
    if (entry->l_addr && mw_sys_peek(&header, entry->l_addr, sizeof(header)) == sizeof(header) &&
        !memcmp(header.e_ident, ELFMAG, SELFMAG)) {
        address = entry->l_addr + header.e_phoff;
        count = header.e_phnum;
    } else if (is_program) {
        address = getauxval(AT_PHDR);
        count = getauxval(AT_PHNUM);
    }
    count = count < MAX_SEGMENTS ? count : MAX_SEGMENTS;
    return mw_sys_peek(segments, address, count * sizeof(*segments)) / sizeof(*segments);
}

static bool add_build_id(uintptr_t address, const ElfW(Phdr) * segment, struct mw_text *description)
{
    alignas(ElfW(Nhdr)) unsigned char notes[512];
    size_t bytes =
        mw_sys_peek(notes, address, segment->p_memsz < sizeof(notes) ? segment->p_memsz : sizeof(notes));
    size_t padding = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        size_t content = (at + sizeof(*note) + note->n_namesz + padding) & ~padding;
        if (content + note->n_descsz > bytes)
            break;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4) &&
            note->n_descsz <= MAX_BUILD_ID_BYTES) {
            for (size_t i = 0; i < note->n_descsz; i++)
                mw_text_add(description, "%02x", notes[content + i]);
            return true;
        }
        at = (content + note->n_descsz + padding) & ~padding;
    }
    return false;
}

static long read_at(int fd, void *out, size_t bytes, long offset)
{
    return mw_syscall(SYS_pread64, fd, out, bytes, offset);
}

/* From the file, since reading the memory would bring its pages into the process. */
static void add_digest(const char *path, uint64_t file_bytes, const ElfW(Phdr) * segments, size_t count,
                       struct mw_text *description)
{
    static struct mw_digest_file file;
    file.fd = (int)mw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file.fd < 0)
        return;
    file.bytes = file_bytes;
    file.read_at = read_at;
    uint64_t digest = mw_digest_of(&file, segments, count);
    mw_syscall(SYS_close, file.fd);
    if (digest)
        mw_text_add(description, "%016lx", digest);
}

static void widen(uintptr_t *low, uintptr_t *high, uintptr_t start, uintptr_t end)
{
    if (!*high || start < *low)
        *low = start;
    if (end > *high)
        *high = end;
}

static void measure(const ElfW(Phdr) * segments, size_t count, struct mw_module *module)
{
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            module->unwind_header = module->bias + segments[i].p_vaddr;
    for (size_t i = 0; i < count; i++) {
        uintptr_t start = module->bias + segments[i].p_vaddr, end = start + segments[i].p_memsz;
        if (segments[i].p_type != PT_LOAD)
            continue;
        widen(&module->start, &module->end, MW_PAGE_DOWN(start), end);
        if (segments[i].p_flags & PF_X)
            widen(&module->code_start, &module->code_end, start, end);
        if ((segments[i].p_flags & PF_R) && module->unwind_header >= start && module->unwind_header < end)
            widen(&module->unwind_start, &module->unwind_end, MW_PAGE_DOWN(start), MW_PAGE_UP(end));
    }
}

/*
 * The kernel maps the loader and, unlike the loader, leaves gaps between segments free. glibc 2.28's has one
 * of 2 MiB after its code, which other modules come to lie in.
 */
static void end_at_gap(const ElfW(Phdr) * segments, size_t count, struct mw_module *module)
{
    uintptr_t end = module->start;
    for (size_t i = 0; i < count; i++) {
        uintptr_t start = module->bias + segments[i].p_vaddr;
        if (segments[i].p_type == PT_LOAD && MW_PAGE_DOWN(start) <= MW_PAGE_UP(end))
            end = start + segments[i].p_memsz;
    }
    module->end = end;
}

static void add_path(const struct link_map *entry, bool is_program, struct mw_text *path)
{
    char name[PATH_MAX] = "";
    mw_sys_peek(name, (uintptr_t)entry->l_name, sizeof(name) - 1);
    if (is_program && !name[0]) {
        long length = mw_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", name, sizeof(name) - 1);
        if (length > 0)
            name[length] = '\0';
        else
            mw_sys_peek(name, getauxval(AT_EXECFN), sizeof(name) - 1);
    }
    bool is_vdso = entry->l_addr && entry->l_addr == getauxval(AT_SYSINFO_EHDR);
    if (name[0] != '/' && !is_vdso && mw_syscall(SYS_getcwd, path->chars, PATH_MAX) > 0) {
        path->length = strlen(path->chars);
        mw_text_add(path, "/");
    }
    mw_text_add(path, "%s", name);
}

bool mw_image_read(const struct link_map *entry, bool is_program, struct mw_module *module,
                   struct mw_text *description)
{
    ElfW(Phdr) segments[MAX_SEGMENTS];
    size_t count = read_segments(entry, is_program, segments);
    *module = (struct mw_module){ .bias = entry->l_addr, .dynamic = (uintptr_t)entry->l_ld };
    measure(segments, count, module);
    if (module->dynamic < module->start || module->dynamic >= module->end)
        return false;
    if (module->bias == _r_debug.r_ldbase)
        end_at_gap(segments, count, module);
    MW_TEXT(path, PATH_MAX);
    add_path(entry, is_program, &path);
    struct stat status = { .st_size = 0 };
    mw_syscall(SYS_newfstatat, AT_FDCWD, path.chars, &status, 0);
    bool has_id = false;
    for (size_t i = 0; i < count && !has_id; i++)
        has_id = segments[i].p_type == PT_NOTE &&
                 add_build_id(module->bias + segments[i].p_vaddr, &segments[i], description);
    if (!has_id && S_ISREG(status.st_mode))
        add_digest(path.chars, status.st_size, segments, count, description);
    mw_text_add(description, " %s", path.chars);
    module->file_bytes = status.st_size;
    module->file_mtime_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
    return true;
}
