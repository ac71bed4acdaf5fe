/*
 * x86 cannot be decoded backwards, but a sweep that starts anywhere falls into step with the true
 * instructions within a few of them. That needs no function boundaries, so it also serves code made at run
 * time, and its cost does not grow with the function.
 */
#include "code.h"

#include "unwind/modules.h"

#include <emmintrin.h>
#include <string.h>

#define LONGEST_INSTRUCTION 15
/* As far as a short jump reaches, and a run-up in which to fall into step. */
#define SHORT_REACH 130
#define RUN_UP 30

void mw_code_begin(struct mw_code *code)
{
    code->window_start = code->window_end = 0;
    if (code->generation != mw_modules_generation()) {
        code->generation = mw_modules_generation();
        memset(code->cache, 0, sizeof(code->cache));
    }
}

static void read_around(struct mw_code *code, uintptr_t ip)
{
    if (ip >= code->window_start + SHORT_REACH + RUN_UP && ip + SHORT_REACH < code->window_end)
        return;
    uintptr_t start = ip - MW_CODE_WINDOW_BYTES / 2;
    size_t bytes = mw_sys_peek(code->window, start, MW_CODE_WINDOW_BYTES);
    if (!bytes) {
        start = MW_PAGE_DOWN(ip);
        bytes = mw_sys_peek(code->window, start, MW_CODE_WINDOW_BYTES);
    }
    code->window_start = start;
    code->window_end = start + bytes;
}

static const uint8_t *bytes_at(const struct mw_code *code, uintptr_t ip)
{
    return code->window + (ip - code->window_start);
}

static struct mw_instruction *entry_for(struct mw_code *code, uintptr_t ip)
{
    return &code->cache[(ip / 2 ^ ip >> 11) % MW_CODE_CACHE_ENTRIES];
}

struct mw_instruction mw_code_at(struct mw_code *code, uintptr_t ip)
{
    struct mw_instruction *entry = entry_for(code, ip), found = { .operation = MW_OP_INVALID };
    if (entry->ip == ip && ip)
        return *entry;
    read_around(code, ip);
    if (ip < code->window_end)
        mw_instruction_decode(bytes_at(code, ip), code->window_end - ip, ip, &found);
    if (mw_module_at(ip)) /* code outside any module may be rewritten */
        *entry = found;
    return found;
}

static void note_jump(struct mw_instruction *target, uintptr_t from)
{
    int16_t distance = (int16_t)(from - target->ip);
    for (unsigned i = 0; i < MW_MIN(target->jump_count, MW_KNOWN_JUMPS); i++)
        if (target->jumps[i] == distance)
            return;
    if (target->jump_count < MW_KNOWN_JUMPS)
        target->jumps[target->jump_count] = distance;
    target->jump_count += target->jump_count <= MW_KNOWN_JUMPS;
}

/* Decodes from `start` until `end`. Returns the length of the instruction that ends there, or 0. */
static unsigned sweep(const struct mw_code *code, uintptr_t start, uintptr_t end,
                      struct mw_instruction *sought)
{
    unsigned length = 0;
    uintptr_t at = start;
    for (; at < end && at < code->window_end; at += length ? length : 1) {
        uintptr_t target = 0;
        length = mw_instruction_measure(bytes_at(code, at), code->window_end - at, at, &target);
        if (target == sought->ip)
            note_jump(sought, at);
    }
    return at == end ? length : 0;
}

/* Four bytes that would jump exactly here are no accident, so there is no need to decode them. */
static void note_long_jumps(const struct mw_code *code, struct mw_instruction *target)
{
    const uint8_t *end = bytes_at(code, code->window_end);
    for (const uint8_t *at = code->window + 2; at + 4 <= end; at += sizeof(__m128i)) {
        uint32_t distance = bytes_at(code, target->ip) - at - 4;
        __m128i lowest_bytes =
            _mm_sub_epi8(_mm_set1_epi8((char)distance),
                         _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
        unsigned candidates =
            _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), lowest_bytes));
        for (; candidates; candidates &= candidates - 1) {
            const uint8_t *field = at + __builtin_ctz(candidates);
            uint32_t wanted = distance - (field - at);
            unsigned opcode_bytes = field[-1] == 0xe9 ? 1 : field[-2] == 0x0f && field[-1] >> 4 == 8 ? 2 : 0;
            if (opcode_bytes && field + 4 <= end && !memcmp(field, &wanted, 4))
                note_jump(target, code->window_start + (field - code->window) - opcode_bytes);
        }
    }
}

/* Two bytes often are an accident, so a sweep must confirm them. Returns the furthest from `ip`, or `ip`. */
static uintptr_t furthest_short_jump_to(const struct mw_code *code, uintptr_t ip, int direction)
{
    for (int distance = SHORT_REACH; distance > 0; distance--) {
        uintptr_t at = ip + (intptr_t)direction * distance;
        if (at < code->window_start || at + 2 > code->window_end)
            continue;
        const uint8_t *jump = bytes_at(code, at);
        if ((jump[0] >> 4 == 7 || jump[0] == 0xeb) && at + 2 + (int8_t)jump[1] == ip)
            return at;
    }
    return ip;
}

static void place(struct mw_code *code, struct mw_instruction *instruction)
{
    uintptr_t ip = instruction->ip;
    read_around(code, ip);
    if (ip >= code->window_end)
        return;
    uintptr_t start = furthest_short_jump_to(code, ip, -1) - 2 * RUN_UP;
    start = start < code->window_start ? code->window_start : start;
    for (unsigned shift = 0; shift < LONGEST_INSTRUCTION && !instruction->previous; shift++)
        instruction->previous = sweep(code, start + shift, ip, instruction);
    sweep(code, ip, furthest_short_jump_to(code, ip, 1) + 1, instruction);
    note_long_jumps(code, instruction);
}

struct mw_instruction mw_code_placed_at(struct mw_code *code, uintptr_t ip)
{
    struct mw_instruction found = mw_code_at(code, ip);
    if (found.placed || found.operation == MW_OP_INVALID)
        return found;
    place(code, &found);
    found.placed = true;
    if (entry_for(code, ip)->ip == ip)
        *entry_for(code, ip) = found;
    return found;
}

struct mw_instruction mw_code_above(struct mw_code *code, const struct mw_instruction *placed)
{
    struct mw_instruction none = { .operation = MW_OP_INVALID };
    return placed->previous ? mw_code_at(code, placed->ip - placed->previous) : none;
}

struct mw_instruction mw_code_before(struct mw_code *code, uintptr_t ip)
{
    struct mw_instruction later = mw_code_placed_at(code, ip), none = { .operation = MW_OP_INVALID };
    return later.jump_count ? none : mw_code_above(code, &later);
}
