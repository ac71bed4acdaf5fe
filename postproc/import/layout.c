#include "import/layout.h"

#include "symbols/binary.h"

#include <gelf.h>

struct mw_layout {
    char *text;
    uint64_t file_bytes, file_mtime_ns;
    GArray *segments; /* of GElf_Phdr: the loaded ones, in rising order; none if the file is not usable */
};

static void read_segments(struct mw_layout *layout, Elf *elf)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_LOAD)
            g_array_append_val(layout->segments, header);
}

struct mw_layout *mw_layout_open(const char *path, const char *build_id, uint64_t recorded_unix_ns)
{
    struct mw_layout *layout = g_new0(struct mw_layout, 1);
    struct mw_module module = { .path = path, .build_id = build_id ? build_id : "" };
    struct stat status;
    if (stat(path, &status) == 0 && mw_modified_unix_ns(&status) <= recorded_unix_ns) {
        module.record.file_bytes = layout->file_bytes = status.st_size;
        module.record.file_mtime_ns = layout->file_mtime_ns = mw_modified_unix_ns(&status);
    }
    layout->text = g_strconcat(module.build_id, " ", path, nullptr);
    layout->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    struct mw_binary *binary = mw_binary_load(&module, nullptr);
    Dwarf_Addr bias;
    if (binary->module)
        read_segments(layout, dwfl_module_getelf(binary->module, &bias));
    mw_binary_unload(binary);
    return layout;
}

void mw_layout_free(void *data)
{
    struct mw_layout *layout = data;
    g_free(layout->text);
    g_array_unref(layout->segments);
    g_free(layout);
}

const char *mw_layout_text(const struct mw_layout *layout)
{
    return layout->text;
}

struct mw_module_record mw_layout_place(const struct mw_layout *layout, uint64_t start, uint64_t end,
                                        uint64_t file_offset)
{
    const GElf_Phdr *segments = (const void *)layout->segments->data;
    for (unsigned i = 0; i < layout->segments->len; i++) {
        const GElf_Phdr *code = &segments[i], *last = &segments[layout->segments->len - 1];
        if (!(code->p_flags & PF_X) || code->p_offset >= file_offset + (end - start) ||
            file_offset >= code->p_offset + code->p_filesz)
            continue;
        uint64_t bias = start - file_offset + code->p_offset - code->p_vaddr;
        return (struct mw_module_record){ .start = bias + segments[0].p_vaddr,
                                          .end = bias + last->p_vaddr + last->p_memsz,
                                          .bias = bias,
                                          .file_bytes = layout->file_bytes,
                                          .file_mtime_ns = layout->file_mtime_ns };
    }
    return (struct mw_module_record){ .start = start, .end = end, .bias = start - file_offset };
}
