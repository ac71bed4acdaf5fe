#include "unwind/walk.h"

#include "unwind/rules.h"

/* Places on the stack are offsets from the wrapper's frame, so one comparison keeps a read within bounds. */
#define NOWHERE ((uintptr_t)1 << 62)

struct cursor {
    uintptr_t low, span;
    struct mw_trail *trail;
    uintptr_t slot;     /* holds the return address */
    uintptr_t saved_bp; /* holds the frame pointer that goes with it */
};

MW_INLINE uintptr_t read_word(const struct cursor *cursor, uintptr_t place)
{
    if (MW_UNLIKELY(place >= cursor->span)) {
        mw_trail_spoil(cursor->trail);
        return 0;
    }
    mw_trail_lay(cursor->trail, place);
    return *(const uintptr_t *)(cursor->low + place);
}

MW_INLINE uintptr_t read_place(const struct cursor *cursor, uintptr_t place)
{
    return read_word(cursor, place) - cursor->low;
}

MW_INLINE void step_plainly(struct cursor *cursor, uint64_t code)
{
    uintptr_t bp_words = code & MW_CODE_BP_WORDS;
    cursor->slot += code & MW_CODE_FRAME_BYTES;
    cursor->saved_bp = bp_words ? cursor->slot + 8 - 8 * bp_words : cursor->saved_bp;
}

/* False at the end of the path. */
MW_INLINE bool step_oddly(struct cursor *cursor, struct mw_rule rule)
{
    bool from_sp = rule.cfa == MW_CFA_FROM_SP;
    if (rule.cfa < MW_CFA_FROM_SP || (from_sp ? rule.cfa_offset <= 0 : cursor->saved_bp == NOWHERE))
        return false;
    uintptr_t base = from_sp ? cursor->slot + 8 : read_place(cursor, cursor->saved_bp);
    uintptr_t cfa = base + rule.cfa_offset;
    if (rule.cfa == MW_CFA_STORED_NEAR_BP)
        cfa = read_place(cursor, cfa);
    cursor->slot = cfa - 8;
    if (rule.bp == MW_BP_NEAR_CFA)
        cursor->saved_bp = cfa + rule.bp_offset;
    else if (rule.bp == MW_BP_NEAR_BP && !from_sp)
        cursor->saved_bp = base + rule.bp_offset;
    else if (rule.bp != MW_BP_UNCHANGED || !from_sp)
        cursor->saved_bp = NOWHERE;
    return true;
}

MW_INLINE bool follow(struct mw_walk *walk, struct mw_trail *trail, uint32_t (*seek)(uintptr_t))
{
    struct cursor cursor = { (uintptr_t)walk->frame, walk->span, trail, 8, 0 };
    uint64_t hash = 0, code = 0;
    uintptr_t *next = walk->frames, *end = next + walk->most;
    mw_trail_lay(trail, cursor.slot);
    for (uintptr_t address = walk->frame[1]; MW_LIKELY(address); address = read_word(&cursor, cursor.slot)) {
        *next++ = address;
        hash = mw_walk_hash_step(hash, address);
        if (next == end)
            break;
        code = mw_rule_at_first_try(address);
        if (MW_UNLIKELY(code >= MW_CODE_NONE) && (code = seek(address)) == MW_CODE_NONE)
            break;
        if (code >= MW_CODE_PLAIN) {
            step_plainly(&cursor, code);
        } else if (code == MW_CODE_CHAINED && cursor.saved_bp != NOWHERE) {
            cursor.saved_bp = read_place(&cursor, cursor.saved_bp);
            cursor.slot = cursor.saved_bp + 8;
        } else if (!step_oddly(&cursor, mw_odd_rules[code])) {
            break;
        }
    }
    walk->depth = next - walk->frames;
    walk->hash = hash;
    walk->whole = code < MW_CODE_PLAIN && mw_odd_rules[code].cfa == MW_CFA_OUTERMOST;
    return code != MW_CODE_NONE;
}

bool mw_walk(struct mw_walk *walk)
{
    return follow(walk, nullptr, mw_rule_known);
}

__attribute__((nonnull)) bool mw_walk_laying(struct mw_walk *walk, struct mw_trail *trail)
{
    trail->count = 0;
    return follow(walk, trail, mw_rule_known);
}

void mw_walk_learning(struct mw_walk *walk)
{
    follow(walk, nullptr, mw_rule_learn);
}
