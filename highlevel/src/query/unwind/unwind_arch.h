/* All that unwinding knows of an architecture, beyond lowlevel's dwk_abi and register tables.
 *
 * To add one, fill in a record in arch/NAME.c and name it in arch/list.def. A field that is left
 * zero means that the architecture has no such thing. */
#ifndef DWKI_QUERY_UNWIND_ARCH_H
#define DWKI_QUERY_UNWIND_ARCH_H

#include <dwarf/highlevel/unwind.h>
#include <dwarf/lowlevel/cfi_row.h>
#include <dwki/fail.h>

enum {
    DWKI_VLENB = 0x1000 + 0xc22, /* RISC-V's vector length */
    DWKI_TRAMPOLINE_REGISTERS = 37,
    DWKI_NOT_KEPT = UINT8_MAX, /* in a trampoline's `order`, a word that is passed over */
};

struct dwki_unwind_machine;
struct dwki_unwind_rules;

/* Registers with consecutive DWARF numbers. */
typedef struct dwki_register_span {
    uint16_t first;
    uint16_t count;
} dwki_register_span;

static inline bool dwki_span_holds(dwki_register_span span, uint32_t number)
{
    return number - span.first < span.count;
}

/* What a function that keeps a frame pointer has saved, for a guess where there are no rules. */
typedef struct dwki_frame_record_shape {
    int8_t cfa_offset;     /* from the frame pointer */
    int8_t frame_pointer;  /* the caller's is saved at this distance from the CFA */
    int8_t return_address; /* likewise */
    dwk_bytes back_chain;  /* in place of a frame pointer, an expression that gives the CFA */
    bool lies_anywhere;    /* in its frame, so that it does not tell the true CFA */
    bool may_be_signed;    /* the return address, with nothing to say so */
} dwki_frame_record_shape;

/* The instructions that return from a Linux signal handler, and the registers restored. */
typedef struct dwki_trampoline {
    uint8_t code[12];
    uint8_t code_size;
    uint8_t first_size;        /* of the first instruction, if it leaves the stack pointer alone */
    uint16_t registers_offset; /* from the stack pointer */
    uint8_t pc_column;
    uint8_t count;
    uint8_t order[DWKI_TRAMPOLINE_REGISTERS];
} dwki_trampoline;

#define DWKI_FROM_1_TO_31                                                                          \
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, \
        27, 28, 29, 30, 31

/* How Go's signal handler makes it seem that the interrupted code called a function. */
typedef struct dwki_faked_call_shape {
    uint8_t pushed; /* bytes of stack that it takes, to save the link register at their start */
    int8_t frame_pointer; /* where the interrupted code's is saved, from that function's CFA */
} dwki_faked_call_shape;

/* Where the thread-local variables of the modules that a program starts with are. */
typedef struct dwki_thread_storage_shape {
    bool is_below;              /* they end at the thread pointer: the ELF TLS ABI's variant II */
    uint8_t control_block_size; /* otherwise they follow this many bytes */
    uint16_t pointer_bias;      /* the register is this far past the thread pointer as meant here */
    int8_t vector_slot;         /* the word, from the thread pointer, that points to glibc's DTV */
} dwki_thread_storage_shape;

typedef struct dwki_unwind_arch {
    dwk_arch arch;
    uint32_t pc_register;        /* by which rules read the program counter, or DWK_NO_REGISTER */
    dwki_register_span fixed[3]; /* the thread's or the machine's, and so the same in every frame */
    struct {
        const char *name;
        uint32_t number;
    } unnumbered;            /* a register that rules need, and DWARF has no number for */
    dwki_register_span wide; /* saved in `wide_size` bytes, where others take an address's */
    uint8_t wide_size;
    dwki_register_span floats_as_doubles;   /* these hold a `float` widened */
    dwki_register_span words_in_upper_half; /* and these hold 4 bytes in their upper half */
    dwki_frame_record_shape frame_record;
    const dwki_trampoline *trampolines;
    size_t trampoline_count;
    /* A trampoline's own rules are complete, so its code is looked at only if it has none. */
    bool trusts_trampoline_rules;
    /* Makes a code address of a saved return address. `ra_state` is the row's. */
    uint64_t (*clean_return_address)(uint64_t saved, uint32_t ra_state, uint64_t signature_mask);
    dwki_faked_call_shape faked_call;
    dwki_thread_storage_shape thread_storage;

    /* Makes registers that are parts of one another agree. Those that `row`, which may be NULL,
     * has rules for come first. */
    void (*join_registers)(dwk_registers *registers, const dwk_cfi_row *row);
    /* For a frame that stands for what the processor stacked on an exception; else DWK_NOT_FOUND.
     */
    dwk_status (*exception_rules)(const struct dwki_unwind_machine *machine, dwk_memory memory,
                                  const dwk_unwind_frame *frame, dwk_cfi_rule *storage,
                                  struct dwki_unwind_rules *rules, dwk_error *error);
    /* Whether a call, or the processor, could have left that return address. */
    bool (*can_return_to)(dwk_memory code, uint64_t pc);
    /* Guesses the rules at `pc` from the last prologue in `before`, whose end it moves there. */
    bool (*find_prologue)(dwk_memory code, dwk_range *before, uint64_t pc, dwk_cfi_rule *storage,
                          struct dwki_unwind_rules *rules);
} dwki_unwind_arch;

#define DWKI_UNWIND_ARCH(name) extern const dwki_unwind_arch dwki_unwind_##name;
#include "query/unwind/arch/list.def"
#undef DWKI_UNWIND_ARCH

/* NULL for an architecture that cannot be unwound. */
const dwki_unwind_arch *dwki_unwind_arch_of(dwk_arch arch);

#endif
