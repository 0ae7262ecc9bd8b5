/* The unwind tables of 32-bit ARM (Exception Handling ABI, sections 6, 7 and 10).
 *
 * `.ARM.exidx` has an entry of two words for each function, in order of address. An entry holds the
 * function's program itself, or points to it in `.ARM.extab`. The program undoes the whole prologue
 * on a virtual stack pointer, `vsp`, so it is right at calls and need not be elsewhere.
 *
 * Read an entry, then its program, and then the program's instructions or its row. Offsets count
 * from the start of the bytes given, in errors too. */
#ifndef DWK_LOWLEVEL_ARM_EXIDX_H
#define DWK_LOWLEVEL_ARM_EXIDX_H

#include <dwarf/lowlevel/cfi_row.h>

DWK_BEGIN_DECLS

#define DWK_EXIDX_ENTRY_SIZE 8

/* The contents of either section. */
typedef struct dwk_exidx_section {
    dwk_bytes bytes;
    uint64_t address;
    bool big_endian;
} dwk_exidx_section;

typedef uint32_t dwk_exidx_kind;
enum {
    DWK_EXIDX_CANNOT_UNWIND = 1, /* no exception passes; linkers also write it for code with none */
    DWK_EXIDX_INLINE,            /* the program is the entry's second word */
    DWK_EXIDX_IN_TABLE,
};

typedef struct dwk_exidx_entry {
    uint64_t offset;
    uint64_t function; /* with no Thumb bit. The entry reaches to the next one's function */
    uint64_t program;  /* its address, unless there is none */
    dwk_exidx_kind kind;
    uint32_t reserved_[5];
} dwk_exidx_entry;

/* DWK_END past the last, and DWK_E_TRUNCATED for a part of an entry. */
DWK_API dwk_status dwk_exidx_entry_by_index(const dwk_exidx_section *index, uint64_t position,
                                            dwk_exidx_entry *entry, dwk_error *error);

/* A program, and a cursor over its instructions. */
typedef struct dwk_exidx_program {
    uint64_t offset;
    uint64_t data_offset; /* just past it: where the personality routine's data, if any, starts */
    uint64_t personality; /* the routine's address as stored, or the number of a compact model */
    bool is_compact;      /* its routine is `__aeabi_unwind_cpp_pr0`, `1` or `2` */
    bool big_endian_;
    uint32_t next_;
    uint32_t end_;
    const uint8_t *words_;
    uint64_t reserved_[2];
} dwk_exidx_program;

/* Reads an entry's program from `holder`, the section that has its address. A routine that is not
 * compact is taken to lay its program out as GCC's and LLVM's do. */
DWK_API dwk_status dwk_exidx_program_read(const dwk_exidx_section *holder,
                                          const dwk_exidx_entry *entry, dwk_exidx_program *program,
                                          dwk_error *error);

typedef uint32_t dwk_exidx_operation;
enum {
    DWK_EXIDX_OP_ADD = 1, /* adds `addend` to vsp */
    DWK_EXIDX_OP_SET,     /* sets vsp to the register `first` */
    DWK_EXIDX_OP_POP,     /* pops `mask`, the lowest first, and then adds `addend` */
    DWK_EXIDX_OP_FINISH,
    DWK_EXIDX_OP_REFUSE,       /* the function cannot be unwound */
    DWK_EXIDX_OP_PAC_MODIFIER, /* the return address was signed with the present vsp */
};

typedef struct dwk_exidx_insn {
    uint64_t offset; /* of its first byte. A little-endian word has its bytes last first */
    dwk_exidx_operation operation;
    uint32_t first;        /* a DWARF register number */
    uint32_t mask;         /* bit N stands for the register `first + N` */
    uint8_t register_size; /* in bytes */
    uint8_t size;          /* of `bytes` */
    uint8_t bytes[10];
    int64_t addend;
    uint64_t reserved_[2];
} dwk_exidx_insn;

/* The next instruction, or DWK_END. Those after DWK_EXIDX_OP_FINISH are given too, though they are
 * only padding. A spare or reserved one is DWK_E_MALFORMED, and has its `bytes` set. */
DWK_API dwk_status dwk_exidx_insn_next(dwk_exidx_program *program, dwk_exidx_insn *insn,
                                       dwk_error *error);

/* Runs the rest of a program, and gives its effect as a row with an empty range. The rules, and
 * any expressions that they need, are in `storage`: DWK_CFI_RULES_ADVISED is always enough.
 *
 * The return address is in lr's column, unless the program pops both lr and pc, as for a signal
 * frame: then pc has a rule too. DWK_NOT_FOUND if the program refuses, and DWK_E_UNSUPPORTED if it
 * loads vsp from the stack twice. */
DWK_API dwk_status dwk_exidx_row(const dwk_exidx_program *program, dwk_cfi_rule *storage,
                                 size_t capacity, dwk_cfi_row *row, dwk_error *error);

DWK_END_DECLS

#endif
