/* Unwind rows (DWARF 5, 6.4.1): how to find the caller's registers, over a range of addresses.
 *
 * Rules live in an array that the caller lends. It holds the CIE's rules, the current ones and
 * each remembered state, which takes a few more. When it is full, calls give DWK_E_LIMIT. */
#ifndef DWK_LOWLEVEL_CFI_ROW_H
#define DWK_LOWLEVEL_CFI_ROW_H

#include <dwarf/lowlevel/frame.h>

DWK_BEGIN_DECLS

/* Enough storage for what compilers and kernels write. */
#define DWK_CFI_RULES_ADVISED 256

typedef uint32_t dwk_cfi_rule_kind;
enum {
    DWK_RULE_UNDEFINED = 1,
    DWK_RULE_SAME_VALUE,
    DWK_RULE_OFFSET,         /* saved at CFA + offset */
    DWK_RULE_VAL_OFFSET,     /* is CFA + offset */
    DWK_RULE_REGISTER,       /* is in register `source` */
    DWK_RULE_EXPRESSION,     /* saved where the expression says, run with the CFA on its stack */
    DWK_RULE_VAL_EXPRESSION, /* is what that expression gives */
    DWK_RULE_CONSTANT,       /* is `constant`: only AArch64's RA_SIGN_STATE has this */
};

/* How to recover one register. Rules read the callee's registers. */
typedef struct dwk_cfi_rule {
    uint32_t reg;
    dwk_cfi_rule_kind kind;
    union {
        int64_t offset;
        uint64_t source;
        uint64_t constant;
    };
    dwk_bytes expression;
} dwk_cfi_rule;

typedef uint32_t dwk_cfa_kind;
enum {
    DWK_CFA_IS_NONE = 0,
    DWK_CFA_IS_REGISTER,   /* reg + offset */
    DWK_CFA_IS_EXPRESSION, /* run with an empty stack */
};

/* An expression keeps the `reg` and `offset` from before it, as in libgcc. */
typedef struct dwk_cfa_rule {
    dwk_cfa_kind kind;
    uint32_t reg;
    int64_t offset;
    dwk_bytes expression;
    uint32_t address_space;
    bool has_address_space;
    uint8_t reserved_[3];
} dwk_cfa_rule;

/* Bits of a row's `ra_state`. */
enum {
    DWK_RA_SIGNED = 1,
    DWK_RA_SIGNED_WITH_PC = 2,
};

typedef struct dwk_cfi_row {
    dwk_range range; /* within the FDE's. Empty where an advance is zero or starts past the end */
    dwk_cfa_rule cfa;
    const dwk_cfi_rule *rules; /* by register. One with no rule is as its ABI says */
    size_t rule_count;
    uint64_t args_size; /* from DW_CFA_GNU_args_size */
    uint32_t ra_state;  /* DWK_RA_*: how AArch64's return address is signed */
    uint32_t reserved_[5];
} dwk_cfi_row;

/* A register's rule, or NULL if it has none. */
DWK_API const dwk_cfi_rule *dwk_cfi_row_rule(const dwk_cfi_row *row, uint32_t reg);

/* A row under construction. Its location is `row.range.begin`. */
typedef struct dwk_cfi_state {
    dwk_cfi_row row;
    size_t depth; /* how many states are remembered */
    dwk_cfi_rule *storage_;
    size_t capacity_;
    size_t first_;
    const dwk_cfi_rule *initial_;
    size_t initial_count_;
    dwk_arch arch_;
    uint8_t address_size_;
    bool signs_returns_;
    uint8_t reserved_[26];
} dwk_cfi_state;

/* Starts with no rules, at location 0. `params` may be NULL. */
DWK_API void dwk_cfi_state_init(dwk_cfi_state *state, const dwk_cfi_params *params,
                                dwk_cfi_rule *storage, size_t capacity);

/* Ends the initial instructions: DW_CFA_restore now returns to the present rules. Remembered
 * states are forgotten. */
DWK_API dwk_status dwk_cfi_state_mark_initial(dwk_cfi_state *state, dwk_error *error);

/* Applies one instruction, decoded or filled in by the caller. DWK_E_MALFORMED for a
 * DW_CFA_restore_state with nothing remembered, or a location that moves back. A failure leaves
 * the state as it was. */
DWK_API dwk_status dwk_cfi_state_apply(dwk_cfi_state *state, const dwk_cfi_insn *insn,
                                       dwk_error *error);

/* Sets `state` to where an FDE of this CIE starts. */
DWK_API dwk_status dwk_cfi_state_from_cie(dwk_cfi_state *state, const dwk_cie *cie,
                                          dwk_cfi_rule *storage, size_t capacity, dwk_error *error);

typedef struct dwk_cfi_rows {
    dwk_cfi_state state_;
    dwk_cfi_iter iter_;
    uint64_t location_;
    uint64_t end_;
    uint32_t phase_;
    uint32_t reserved_[7];
} dwk_cfi_rows;

/* Starts on an FDE's rows: one for each advance, and a last one. */
DWK_API dwk_status dwk_cfi_rows_begin(dwk_cfi_rows *rows, const dwk_cie *cie, const dwk_fde *fde,
                                      dwk_cfi_rule *storage, size_t capacity, dwk_error *error);

/* The next row, valid until the next call, or DWK_END. A failure is final. */
DWK_API dwk_status dwk_cfi_rows_next(dwk_cfi_rows *rows, const dwk_cfi_row **row, dwk_error *error);

/* Copies the next rows to `out` and their rules to `rules`, until either is full. If `rules` is
 * NULL, the copies have no rules. DWK_OK means that `*count` is at least 1: a failure waits until
 * the rows before it have been returned. */
DWK_API dwk_status dwk_cfi_rows_next_batch(dwk_cfi_rows *rows, dwk_cfi_row *out, size_t capacity,
                                           dwk_cfi_rule *rules, size_t rule_capacity, size_t *count,
                                           dwk_error *error);

/* The row at `address`, with its rules in `storage`. DWK_NOT_FOUND outside the FDE's range. */
DWK_API dwk_status dwk_cfi_row_at(const dwk_cie *cie, const dwk_fde *fde, uint64_t address,
                                  dwk_cfi_rule *storage, size_t capacity, dwk_cfi_row *row,
                                  dwk_error *error);

DWK_END_DECLS

#endif
