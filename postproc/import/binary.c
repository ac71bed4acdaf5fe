#include "import/binary.h"

#include "import/machine.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

struct mw_binary {
    char *text;
    uint64_t file_bytes, file_mtime_ns;
    GArray *segments; /* of GElf_Phdr: the loaded ones, in rising order; none if the file is not usable */
};

static void read_segments(struct mw_binary *binary, Elf *elf)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_LOAD)
            g_array_append_val(binary->segments, header);
}

/* Old versions of perf pad every id to 20 bytes. */
static bool same_build(const char *recorded, const char *found)
{
    return *found && g_str_has_prefix(recorded, found) &&
           strspn(recorded + strlen(found), "0") == strlen(recorded + strlen(found));
}

struct mw_binary *mw_binary_open(const char *path, const char *build_id, uint64_t recorded_unix_ns)
{
    struct mw_binary *binary = g_new0(struct mw_binary, 1);
    binary->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    g_autofree char *found = NULL;
    if (fd >= 0) {
        elf_version(EV_CURRENT);
        Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
        const void *id = NULL;
        ssize_t id_bytes = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;
        found = mw_build_id_hex(id, MAX(id_bytes, 0));
        uint64_t mtime_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
        if (build_id ? same_build(build_id, found) : mtime_ns <= recorded_unix_ns) {
            read_segments(binary, elf);
            binary->file_bytes = status.st_size;
            binary->file_mtime_ns = mtime_ns;
            build_id = found;
        }
        elf_end(elf);
        close(fd);
    }
    binary->text = g_strdup_printf("%s %s", build_id ? build_id : "", path);
    return binary;
}

void mw_binary_free(void *data)
{
    struct mw_binary *binary = data;
    g_free(binary->text);
    g_array_unref(binary->segments);
    g_free(binary);
}

const char *mw_binary_text(const struct mw_binary *binary)
{
    return binary->text;
}

struct mw_module_record mw_binary_place(const struct mw_binary *binary, uint64_t start, uint64_t end,
                                        uint64_t file_offset)
{
    const GElf_Phdr *segments = (const void *)binary->segments->data;
    for (unsigned i = 0; i < binary->segments->len; i++) {
        const GElf_Phdr *code = &segments[i], *last = &segments[binary->segments->len - 1];
        if (!(code->p_flags & PF_X) || code->p_offset >= file_offset + (end - start) ||
            file_offset >= code->p_offset + code->p_filesz)
            continue;
        uint64_t bias = start - file_offset + code->p_offset - code->p_vaddr;
        return (struct mw_module_record){ .start = bias + segments[0].p_vaddr,
                                          .end = bias + last->p_vaddr + last->p_memsz,
                                          .bias = bias,
                                          .file_bytes = binary->file_bytes,
                                          .file_mtime_ns = binary->file_mtime_ns };
    }
    return (struct mw_module_record){ .start = start, .end = end, .bias = start - file_offset };
}
