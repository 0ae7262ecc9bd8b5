/* Call frame instructions (DWARF 5, 6.4.2), decoded from bare bytes and encoded. No CIE is needed,
 * so this reads what a `.cfi_escape` directive holds:
 *
 *     dwk_cfi_params params = {.arch = DWK_ARCH_X86_64};
 *     dwk_cfi_iter it = dwk_cfi_begin(escape, &params);
 *     while ((status = dwk_cfi_next(&it, &insn, &error)) == DWK_OK)
 *         use(&insn);
 */
#ifndef DWK_LOWLEVEL_CFI_H
#define DWK_LOWLEVEL_CFI_H

#include <dwarf/lowlevel/arch.h>
#include <dwarf/lowlevel/pointer.h>

DWK_BEGIN_DECLS

/* What a CIE would say about its instructions. A zero field means what GNU as uses for `arch`;
 * with no architecture, that is factors of 1 and 8-byte addresses. */
typedef struct dwk_cfi_params {
    dwk_arch arch; /* also decides what opcode 0x2d is */
    uint8_t address_size;
    bool big_endian;
    uint8_t address_encoding; /* DWK_EH_PE_*, of DW_CFA_set_loc */
    bool from_cie_;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t address; /* where offset 0 is loaded, for a pc-relative DW_CFA_set_loc */
    uint64_t reserved_[3];
} dwk_cfi_params;

/* The parameters with their defaults filled in. `params` may be NULL. */
DWK_API dwk_cfi_params dwk_cfi_params_resolve(const dwk_cfi_params *params);

/* One instruction, with the alignment factors applied. Fields that it lacks are zero. */
typedef struct dwk_cfi_insn {
    uint32_t opcode;        /* DWK_CFA_*, without the operand that three of them embed */
    uint32_t reg;           /* the register whose rule is set, or the CFA's */
    uint32_t source;        /* DW_CFA_register: where `reg` is kept */
    uint32_t address_space; /* DW_CFA_LLVM_def_aspace_cfa */
    int64_t displacement;   /* in bytes: of a slot from the CFA, or of the CFA from its register */
    uint64_t value;         /* bytes advanced, DW_CFA_set_loc's address, or the arguments' size */
    dwk_bytes expression;   /* the instruction's last bytes */
    uint64_t offset;        /* where the instruction starts */
    uint64_t size;
    uint64_t reserved_[2];
} dwk_cfi_insn;

typedef struct dwk_cfi_iter {
    dwk_reader reader_;
    dwk_cfi_params params_;
    uint64_t reserved_[3];
} dwk_cfi_iter;

/* Iterates over `bytes`, from which offsets count. `params` is copied, and may be NULL. */
DWK_API dwk_cfi_iter dwk_cfi_begin(dwk_bytes bytes, const dwk_cfi_params *params);

/* The next instruction, or DWK_END. A failure is final, and has the instruction's offset:
 * DWK_E_TRUNCATED, DWK_E_UNSUPPORTED for an unknown opcode, or DWK_E_OVERFLOW for a register
 * past 32 bits or another number past 64. `insn` then has the opcode and the offset. Where an
 * expression is longer than what is left, the error's value is its length. */
DWK_API dwk_status dwk_cfi_next(dwk_cfi_iter *iter, dwk_cfi_insn *insn, dwk_error *error);

/* Encodes an instruction with the opcode that it names, and gives its size. That is given with
 * DWK_E_LIMIT too, when `capacity` is too small. DWK_E_OVERFLOW if an operand does not fit the
 * opcode, or is no multiple of its factor. `insn->offset` matters to DW_CFA_set_loc alone. */
DWK_API dwk_status dwk_cfi_encode(const dwk_cfi_insn *insn, const dwk_cfi_params *params,
                                  uint8_t *out, size_t capacity, size_t *size, dwk_error *error);

/* An opcode's name on `arch`, such as "DW_CFA_offset". NULL if it has no meaning there. */
DWK_API const char *dwk_cfi_opcode_name(uint32_t opcode, dwk_arch arch);

/* What an operand means, and so which field of dwk_cfi_insn holds it. */
typedef uint32_t dwk_cfi_operand;
enum {
    DWK_CFI_OPERAND_NONE = 0,
    DWK_CFI_OPERAND_REGISTER,
    DWK_CFI_OPERAND_SOURCE,
    DWK_CFI_OPERAND_ADDRESS_SPACE,
    DWK_CFI_OPERAND_DISPLACEMENT,          /* stored in bytes */
    DWK_CFI_OPERAND_FACTORED_DISPLACEMENT, /* stored in units of the data alignment */
    DWK_CFI_OPERAND_DELTA,
    DWK_CFI_OPERAND_ADDRESS,
    DWK_CFI_OPERAND_SIZE,
    DWK_CFI_OPERAND_EXPRESSION,
    DWK_CFI_OPERAND_RA_STATE,    /* in `value`: 0 if not signed, 1 with SP, 2 with SP and PC */
    DWK_CFI_OPERAND_CODE_OFFSET, /* in `displacement`: how far on the signing instruction is */
};

/* An opcode's operand at `index`, or DWK_CFI_OPERAND_NONE past the last. */
DWK_API dwk_cfi_operand dwk_cfi_opcode_operand(uint32_t opcode, size_t index);

DWK_END_DECLS

#endif
