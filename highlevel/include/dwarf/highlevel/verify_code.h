/* Checks unwind tables and debug information against the machine code that they describe, for
 * x86-64, i386, AArch64, little-endian ARM and RISC-V. This is dwarfkit::verify_code, a library of
 * its own since it links a disassembler. */
#ifndef DWK_HIGHLEVEL_VERIFY_CODE_H
#define DWK_HIGHLEVEL_VERIFY_CODE_H

#include <dwarf/highlevel/verify.h>

DWK_BEGIN_DECLS

typedef struct dwk_verify_code_options {
    size_t struct_size;
    const dwk_verify_options *verify; /* as for dwk_verify */
    const dwk_allocator *allocator;   /* for the analysis; by default, malloc */
    uint64_t memory_limit;            /* in bytes; by default, none */
} dwk_verify_code_options;

typedef struct dwk_verify_code_summary {
    uint64_t warnings;
    uint64_t notes;
    uint64_t functions;
    uint64_t instructions; /* in those functions, without the padding that nothing reaches */
    uint64_t checked;      /* those at which the CFA rule could be compared with the code */
    uint64_t errors;
    uint64_t reserved_[6];
} dwk_verify_code_summary;

/* Runs the checks whose ids start with "code-", on a context that was opened on a file. Tables
 * that cannot be read are passed over, since dwk_verify reports them. DWK_E_UNSUPPORTED for any
 * other target, and DWK_END if the callback stops the run. `summary` may be NULL. */
DWK_API dwk_status dwk_verify_code(const dwk_context *context,
                                   const dwk_verify_code_options *options,
                                   dwk_verify_code_summary *summary, dwk_error *error);

/* Code and its unwind records, as a JIT has them. The addresses are those that the records assume,
 * which need not be where the bytes are now. */
typedef struct dwk_jit_code {
    dwk_arch arch;
    dwk_bytes code;
    uint64_t code_address; /* on ARM, odd for Thumb code */
    dwk_bytes eh_frame;    /* CIEs and FDEs, as for __register_frame */
    uint64_t eh_frame_address;
    uint64_t reserved_[4];
} dwk_jit_code;

/* Checks the records as dwk_verify does, and then against the code, with no file. The summary
 * counts the findings of both. DWK_E_MISSING if no FDE covers any of the code. */
DWK_API dwk_status dwk_verify_jit_code(const dwk_jit_code *jit,
                                       const dwk_verify_code_options *options,
                                       dwk_verify_code_summary *summary, dwk_error *error);

DWK_END_DECLS

#endif
