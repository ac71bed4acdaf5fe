/*
 * Stands in for the build id of an ELF file that has none, as GCC's own default leaves it. It covers what is
 * loaded, so it survives a copy. Recordings and plans hold it: the calculation must never change.
 */
#ifndef MW_DIGEST_H
#define MW_DIGEST_H

#include <elf.h>
#include <stddef.h>
#include <stdint.h>

#define MW_DIGEST_PIECE_BYTES 16384
/* A larger segment gives this many pieces, evenly spread, and the file's size. */
#define MW_DIGEST_PIECES 8

struct mw_digest_file {
    int fd;
    uint64_t bytes;
    long (*read_at)(int fd, void *out, size_t bytes, long offset);
    uint64_t piece[MW_DIGEST_PIECE_BYTES / sizeof(uint64_t)];
};

static inline uint64_t mw_digest_mix(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * UINT64_C(0xd6e8feb86659fd93);
    return digest ^ digest >> 32;
}

static inline bool mw_digest_segment(struct mw_digest_file *file, const Elf64_Phdr *segment, uint64_t *digest)
{
    /* strip rewrites the file's header. */
    uint64_t start = segment->p_offset ?: sizeof(Elf64_Ehdr), end = segment->p_offset + segment->p_filesz;
    uint64_t stride = MW_DIGEST_PIECE_BYTES;
    *digest = mw_digest_mix(mw_digest_mix(*digest, segment->p_vaddr), segment->p_memsz);
    if (segment->p_filesz > (uint64_t)MW_DIGEST_PIECES * MW_DIGEST_PIECE_BYTES) {
        stride = segment->p_filesz / MW_DIGEST_PIECES + 1;
        *digest = mw_digest_mix(*digest, file->bytes);
    }
    for (uint64_t at = start; at < end; at += stride) {
        size_t bytes = end - at < sizeof(file->piece) ? end - at : sizeof(file->piece);
        size_t words = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
        file->piece[words - 1] = 0;
        if (file->read_at(file->fd, file->piece, bytes, (long)at) != (long)bytes)
            return false;
        for (size_t i = 0; i < words; i++)
            *digest = mw_digest_mix(*digest, file->piece[i]);
    }
    return true;
}

/* Written as 16 hex digits. 0 if the file cannot be read. */
static inline uint64_t mw_digest_of(struct mw_digest_file *file, const Elf64_Phdr *segments, size_t count)
{
    uint64_t digest = 1;
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && !mw_digest_segment(file, &segments[i], &digest))
            return 0;
    return digest;
}

#endif
