/* Evaluating DWARF expressions and location descriptions (DWARF 5, 2.5 and 2.6).
 *
 * The evaluator knows nothing of the program. When it needs a register, memory or a fact about the
 * unit it returns DWK_NEED_INPUT, and goes on once the request is supplied or declined. It does
 * not allocate, recurse or use floating point, so it may run in a signal handler.
 *
 * dwk_eval_number is all that an unwinder needs. For a variable, call dwk_eval_begin and then
 * dwk_eval_next (or dwk_eval_next_with) for each piece of its location. */
#ifndef DWK_LOWLEVEL_EVAL_H
#define DWK_LOWLEVEL_EVAL_H

#include <dwarf/lowlevel/arch.h>
#include <dwarf/lowlevel/expr.h>

DWK_BEGIN_DECLS

/* Floating-point formats that a type's size does not tell apart. */
enum {
    DWK_FLOAT_DEFAULT = 0, /* x87 for 10 or 12 bytes, and for 16 on x86; otherwise IEEE */
    DWK_FLOAT_IEEE = 1,
    DWK_FLOAT_X87 = 2,
    DWK_FLOAT_OTHER = 3, /* can be moved, but not computed with */
};

/* A base type. The generic type has encoding 0 and the size of an address. */
typedef struct dwk_value_type {
    uint8_t encoding;     /* DWK_ATE_* */
    uint8_t size;         /* 1 to 16 bytes */
    uint8_t float_format; /* DWK_FLOAT_* */
    uint8_t reserved_[5];
} dwk_value_type;

/* A stack entry: a number of `type.size` bytes, or a float's bits. Bits past the size are zero. */
typedef struct dwk_value {
    uint64_t low;
    uint64_t high;
    dwk_value_type type;
} dwk_value;

/* What the evaluator asks for, and how to answer. */
enum {
    /* Register `number`, of which `size` bytes will be used. Answer with a number or with the
     * whole register's bytes. */
    DWK_REQUEST_REGISTER = 1,
    /* The `size` bytes (at most 16) at address `number`, in `address_space`. */
    DWK_REQUEST_MEMORY = 2,
    DWK_REQUEST_FRAME_BASE = 3,
    DWK_REQUEST_CFA = 4,
    DWK_REQUEST_OBJECT_ADDRESS = 5,
    /* The address of offset `number` in the thread's block of this module. */
    DWK_REQUEST_TLS_ADDRESS = 6,
    /* Entry `number` of the unit's part of .debug_addr, with no load bias. */
    DWK_REQUEST_ADDRESS_INDEX = 7,
    /* The base type at offset `number` in the unit. Answer in `type`. */
    DWK_REQUEST_BASE_TYPE = 8,
    /* What `expression` gave on entry to the function. If it just reads a register, that is
     * `number`, and otherwise `number` is DWK_NO_REGISTER. With `is_indirect`, it reads the
     * `size` bytes that the register points to. */
    DWK_REQUEST_ENTRY_VALUE = 9,
    /* What the caller passed for the parameter at offset `number` in the unit. */
    DWK_REQUEST_PARAMETER = 10,
    /* The value of the variable at offset `number` in the section. */
    DWK_REQUEST_VARIABLE_VALUE = 11,
    /* The location expression of the DIE at offset `number`: in the unit, or with `in_section` in
     * the section. Answer in `bytes`, which must outlive the evaluation, and are empty if it has
     * none. For a DIE of another unit, also set `unit` and `encoding`. */
    DWK_REQUEST_CALL = 12,
    /* WebAssembly's local (`address_space` 0), global (1 or 3) or stack entry (2) `number`. */
    DWK_REQUEST_WASM = 13,
};

typedef struct dwk_eval_request {
    uint32_t kind; /* DWK_REQUEST_* */
    uint8_t size;
    bool is_indirect;
    bool in_section;
    uint8_t reserved_byte_;
    uint64_t number;
    uint64_t address_space;
    dwk_bytes expression;
    const void *unit; /* NULL, or what the answer to the enclosing DWK_REQUEST_CALL set */
    uint64_t reserved_[1];
} dwk_eval_request;

/* Starts zeroed. A value is given as `bytes` in the target's order, or if there are none as
 * `number`. Of more bytes than were asked for, the low-order ones count. */
typedef struct dwk_eval_answer {
    uint64_t number;
    dwk_bytes bytes;
    uint8_t buffer[16];  /* room for `bytes` to point at */
    dwk_value_type type; /* also optional for an entry value, a parameter or a variable */
    const void *unit;
    dwk_encoding encoding;
    uint64_t reserved_[1];
} dwk_eval_answer;

/* Fills in `answer` and returns true, or returns false to decline. */
typedef bool (*dwk_eval_callback)(void *user, const dwk_eval_request *request,
                                  dwk_eval_answer *answer);

/* Where a piece of an object is. */
enum {
    DWK_PIECE_UNDEFINED = 0,   /* optimised out */
    DWK_PIECE_MEMORY = 1,      /* at address `number`; `value` is the top of the stack, typed */
    DWK_PIECE_REGISTER = 2,    /* in register `number` */
    DWK_PIECE_VALUE = 3,       /* nowhere, but it is `value` */
    DWK_PIECE_BYTES = 4,       /* nowhere, but it is `bytes` */
    DWK_PIECE_POINTER = 5,     /* would point `pointer_offset` into the DIE at offset `number` */
    DWK_PIECE_UNAVAILABLE = 6, /* a request that it depends on was declined */
};

typedef struct dwk_piece {
    uint32_t kind;         /* DWK_PIECE_* */
    bool is_whole;         /* the location has no pieces, and `bit_size` is 0 */
    bool is_uninitialized; /* DW_OP_GNU_uninit */
    bool is_bit_piece;
    uint8_t reserved_byte_;
    uint64_t bit_size;
    uint64_t bit_offset; /* in the place that holds it */
    uint64_t number;
    int64_t pointer_offset;
    dwk_bytes bytes;
    dwk_value value;
    uint64_t reserved_[2];
} dwk_piece;

typedef struct dwk_eval_options {
    size_t struct_size;
    dwk_arch arch;             /* decides DWK_FLOAT_DEFAULT */
    uint32_t max_steps;        /* operations run, in all; by default, 100,000 */
    uint32_t max_depth;        /* of DW_OP_call*; by default, 16 */
    bool registers_are_values; /* DW_OP_regN pushes the register, as in CFI and frame bases */
    uint64_t load_bias;        /* added by DW_OP_addr and DW_OP_addrx */
} dwk_eval_options;

/* An evaluation in progress. It needs no clean-up. */
typedef struct dwk_eval {
    dwk_expr_iter iter_;
    dwk_eval_request request_;
    dwk_value input_;
    dwk_value_type type_;
    dwk_value *stack_;
    size_t size_;
    size_t capacity_;
    uint64_t load_bias_;
    const void *callee_unit_;
    dwk_encoding callee_encoding_;
    uint64_t offset_;
    const char *failure_;
    dwk_status status_;
    dwk_arch arch_;
    uint32_t steps_left_;
    uint32_t depth_;
    uint32_t max_depth_;
    uint8_t input_state_;
    bool registers_are_values_;
    bool has_pieces_;
    bool piece_is_open_;
    uint64_t reserved_[4];
} dwk_eval;

/* Starts an evaluation on a stack that the caller lends. 64 entries are plenty for what compilers
 * write; each call in progress takes 3. */
DWK_API void dwk_eval_begin(dwk_eval *eval, dwk_bytes expression, dwk_encoding encoding,
                            dwk_value *stack, size_t capacity, const dwk_eval_options *options);

/* Pushes a value that the expression starts with, such as the CFA or an object's address. */
DWK_API dwk_status dwk_eval_push(dwk_eval *eval, uint64_t value, dwk_error *error);

/* Runs to the next piece. Returns DWK_OK with it, DWK_END after the last, or DWK_NEED_INPUT. An
 * expression with no DW_OP_piece gives one piece; one that computes a value gives it as
 * DWK_PIECE_MEMORY. Failures are final: DWK_E_UNAVAILABLE, DWK_E_LIMIT (steps, depth or stack),
 * DWK_E_MALFORMED, DWK_E_UNSUPPORTED and those of dwk_expr_next. */
DWK_API dwk_status dwk_eval_next(dwk_eval *eval, dwk_piece *piece, dwk_error *error);

/* What DWK_NEED_INPUT asks for. NULL if nothing is being asked. */
DWK_API const dwk_eval_request *dwk_eval_pending(const dwk_eval *eval);

/* Answers the pending request. An answer that cannot be used fails the next dwk_eval_next. */
DWK_API void dwk_eval_supply(dwk_eval *eval, const dwk_eval_answer *answer);

/* Says that the answer is not known. If the location has pieces, this one is
 * DWK_PIECE_UNAVAILABLE and the others still follow; otherwise the evaluation fails with
 * DWK_E_UNAVAILABLE. */
DWK_API void dwk_eval_decline(dwk_eval *eval);

/* As dwk_eval_next, with `callback` answering every request. NULL declines them all. */
DWK_API dwk_status dwk_eval_next_with(dwk_eval *eval, dwk_eval_callback callback, void *user,
                                      dwk_piece *piece, dwk_error *error);

/* Evaluates an expression that gives one address or number: an unwind rule, a frame base, a
 * member's offset. `initial`, unless NULL, is pushed first. Registers are values, and the stack
 * has 32 entries. On x86-64 it takes about 2.5 KiB of the machine's stack. */
DWK_API dwk_status dwk_eval_number(dwk_bytes expression, dwk_encoding encoding,
                                   const uint64_t *initial, dwk_eval_callback callback, void *user,
                                   uint64_t *result, dwk_error *error);

/* Writes a value's `type.size` bytes in the target's order. */
DWK_API void dwk_value_to_bytes(const dwk_value *value, bool big_endian, uint8_t out[16]);

DWK_END_DECLS

#endif
