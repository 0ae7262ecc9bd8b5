/* The instructions of one function's DIE, hot and cold parts together, with what is known at each.
 */
#ifndef DWKI_VERIFY_CODE_BODY_H
#define DWKI_VERIFY_CODE_BODY_H

#include "code/function.h"

/* Where a register is not a known distance from the CFA. */
#define DWKI_NO_OFFSET INT32_MIN

/* Stands for the frame base where a register is named. */
enum {
    DWKI_FRAME_BASE = DWKI_MAX_REGISTERS
};

typedef struct dwki_body_step {
    uint64_t address;
    uint64_t target;
    uint64_t writes;
    /* On entry to it, the registers that on some path the function has a value in, and those that
     * on some path no call has destroyed since. */
    uint64_t written, intact;
    uint64_t destroys; /* of a call: what it destroys if it is plain, and otherwise may write */
    int32_t stack_pointer, frame_pointer; /* from the CFA */
    uint32_t jump;                        /* the step that it may jump to, or DWKI_NO_INDEX */
    uint16_t seams;
    uint8_t size;
    uint8_t flow;
    bool has_target : 1;
    bool is_indirect : 1;
    bool is_conditional : 1;
    bool is_reached : 1;
    bool ends_site : 1;     /* a call site's return address follows it */
    bool is_plain_call : 1; /* its site shows that it keeps to the calling convention */
    bool may_not_return : 1;
} dwki_body_step;

/* Bytes of the frame, from the CFA. */
typedef struct dwki_frame_span {
    int32_t begin, end;
    uint8_t saved; /* the caller's register that an unwind rule puts there, or DWKI_UNTRACKED */
} dwki_frame_span;

typedef struct dwki_body {
    DWKI_ARRAY(dwki_body_step) steps; /* in order of address */
    DWKI_ARRAY(dwki_frame_span) stores;
    uint64_t entry;
    bool is_whole; /* every instruction is known, and each jump inside it leads to one */
    bool has_hidden_entries;
    bool lists_calls; /* each call has a site */
    bool is_unoptimised;

    /* The frame. */
    unsigned base; /* the frame base is this register, or DWKI_THE_CFA, plus `base_offset` */
    int64_t base_offset;
    unsigned frame_pointer; /* the base if that is another register than sp, or the machine's */
    int64_t lowest;         /* byte that it may use, or INT64_MIN if that is not known */
    int64_t argument_bytes; /* the most that its caller may have put on the stack, or INT64_MAX */
    size_t settled_step;    /* one past the prologue, or SIZE_MAX */
    bool has_unseen_stores;

    /* Registers. */
    bool registers_followed;
    bool callees_read;
    uint64_t arguments; /* all that may hold a value on entry */
    uint64_t ever_written;
} dwki_body;

/* How many steps start before `address`. */
static inline size_t dwki_body_steps_before(const dwki_body *body, uint64_t address)
{
    return address == 0
               ? 0
               : dwki_count_up_to(body->steps.items, body->steps.count, sizeof(dwki_body_step),
                                  offsetof(dwki_body_step, address), address - 1);
}

/* The step that holds `address`, or NULL. */
static inline dwki_body_step *dwki_body_step_over(const dwki_body *body, uint64_t address)
{
    size_t count = dwki_body_steps_before(body, address + 1);
    dwki_body_step *step = count > 0 ? &body->steps.items[count - 1] : NULL;
    return step && address - step->address < step->size ? step : NULL;
}

#endif
