/* Writes `.eh_frame`, `.debug_frame` and `.eh_frame_hdr`. Say what a `.cfi_` directive says, and at
 * which address; the shortest encoding is chosen:
 *
 *     dwk_written_cie cie;
 *     dwk_cie_options options = {.struct_size = sizeof options, .arch = DWK_ARCH_X86_64};
 *     dwk_cie_write(&out, &options, &cie, NULL);
 *     dwk_fde_writer fde = dwk_fde_begin(&out, &cie, (dwk_address){start, NULL}, size, NULL);
 *     dwk_fde_cfa_offset(&fde, start + 1, 16);
 *     dwk_fde_saved(&fde, start + 1, rbp, -16);
 *     status = dwk_fde_end(&fde, &error);
 *
 * Failures stick to the dwk_writer, so the last status covers all the calls. `__register_frame`
 * needs four zero bytes after the last record: `dwk_write_unsigned(&out, 0, 4)`. */
#ifndef DWK_LOWLEVEL_FRAME_WRITER_H
#define DWK_LOWLEVEL_FRAME_WRITER_H

#include <dwarf/lowlevel/frame.h>
#include <dwarf/lowlevel/writer.h>

DWK_BEGIN_DECLS

/* The three encodings are DWK_EH_PE_* of a fixed size, and only `.eh_frame` has them. The default
 * is a whole address, which suits a JIT. Assemblers use `DWK_EH_PE_pcrel | DWK_EH_PE_sdata4`. */
typedef struct dwk_cie_options {
    size_t struct_size;
    dwk_arch arch;
    uint32_t flags;   /* DWK_CIE_SIGNAL_FRAME, DWK_CIE_B_KEY and DWK_CIE_TAGGED_STACK */
    bool debug_frame; /* not `.eh_frame` */
    bool simple;      /* leave out the ABI's rules on entry, as `.cfi_startproc simple` does */
    bool has_lsda;    /* its FDEs may have one */
    bool has_return_column;
    uint32_t return_column; /* by default this and the factors are those of dwk_arch_abi */
    uint64_t code_alignment;
    int64_t data_alignment;
    const dwk_cfi_insn *initial; /* rules that follow the ABI's */
    size_t initial_count;
    dwk_address personality; /* none if both parts are zero */
    uint8_t personality_encoding;
    uint8_t lsda_encoding;
    uint8_t address_encoding;
} dwk_cie_options;

/* What FDEs need to know of a CIE that was written. */
typedef struct dwk_written_cie {
    uint64_t offset;
    dwk_cfi_params params_;
    int64_t cfa_offset_;
    uint32_t cfa_register_;
    uint8_t lsda_encoding_;
    bool debug_frame_;
    bool written_;
    uint64_t reserved_[4];
} dwk_written_cie;

/* Appends a CIE, and gives the writer's status. `cie` can be used after DWK_E_LIMIT, to measure. */
DWK_API dwk_status dwk_cie_write(dwk_writer *out, const dwk_cie_options *options,
                                 dwk_written_cie *cie, dwk_error *error);

/* How many states an FDE may remember at once. */
#define DWK_FDE_MAX_REMEMBERED 16

typedef struct dwk_fde_writer {
    /* The CFA's offset as the directives so far leave it, which an escape does not change. It is
     * what `.cfi_adjust_cfa_offset` adds to, and what `.cfi_rel_offset` subtracts. */
    int64_t cfa_offset;
    dwk_writer *out_;
    dwk_cfi_params params_;
    uint64_t location_;
    uint64_t end_;
    size_t start_;
    size_t written_;
    int64_t remembered_offsets_[DWK_FDE_MAX_REMEMBERED];
    uint32_t remembered_registers_[DWK_FDE_MAX_REMEMBERED];
    uint32_t cfa_register_;
    uint32_t depth_;
    bool debug_frame_;
    bool open_;
    uint64_t reserved_[4];
} dwk_fde_writer;

/* Starts the FDE of `size` bytes of code. `lsda` may be NULL. Nothing else may be written to `out`
 * until dwk_fde_end. */
DWK_API dwk_fde_writer dwk_fde_begin(dwk_writer *out, const dwk_written_cie *cie, dwk_address start,
                                     uint64_t size, const dwk_address *lsda);

/* Each of these holds from `address` on, which counts as `start.value` does. It returns false if
 * it, or an earlier call, was a misuse: an address that goes back or leaves the function, a number
 * that is no multiple of its factor, bytes that are no instruction, or a state that was not
 * remembered. */

/* `.cfi_def_cfa`, `.cfi_def_cfa_offset` and `.cfi_def_cfa_register`. */
DWK_API bool dwk_fde_cfa(dwk_fde_writer *fde, uint64_t address, uint32_t reg, int64_t offset);
DWK_API bool dwk_fde_cfa_offset(dwk_fde_writer *fde, uint64_t address, int64_t offset);
DWK_API bool dwk_fde_cfa_register(dwk_fde_writer *fde, uint64_t address, uint32_t reg);

/* `.cfi_offset`: the register is saved at the CFA plus `offset`. */
DWK_API bool dwk_fde_saved(dwk_fde_writer *fde, uint64_t address, uint32_t reg, int64_t offset);

/* `.cfi_restore`: the register has the CIE's rule again. */
DWK_API bool dwk_fde_restored(dwk_fde_writer *fde, uint64_t address, uint32_t reg);

/* `.cfi_remember_state` and `.cfi_restore_state`. */
DWK_API bool dwk_fde_remember_state(dwk_fde_writer *fde, uint64_t address);
DWK_API bool dwk_fde_restore_state(dwk_fde_writer *fde, uint64_t address);

/* Any instruction but an advance, under the shortest opcode that has its meaning. */
DWK_API bool dwk_fde_insn(dwk_fde_writer *fde, uint64_t address, const dwk_cfi_insn *insn);

/* `.cfi_escape`: whole instructions with no advance among them, copied as they are. */
DWK_API bool dwk_fde_escape(dwk_fde_writer *fde, uint64_t address, dwk_bytes bytes);

/* Pads the record, fills in its length, and gives the writer's status. */
DWK_API dwk_status dwk_fde_end(dwk_fde_writer *fde, dwk_error *error);

/* Writes the `.eh_frame_hdr` of a finished `.eh_frame`, and gives the writer's status. Both need
 * their final addresses, within 2 GiB of each other and of the code. Empty FDEs are left out, and
 * FDEs that overlap are DWK_E_ARGUMENT. */
DWK_API dwk_status dwk_eh_frame_hdr_write(dwk_writer *out, const dwk_frame_section *eh_frame,
                                          dwk_error *error);

DWK_END_DECLS

#endif
