/* Checks unwind tables against the machine code that they describe, for x86-64, AArch64 and
 * RISC-V 64. This is dwarfkit::verify_code, a library of its own since it links a disassembler. */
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
    uint64_t reserved_[7];
} dwk_verify_code_summary;

/* Runs the checks whose ids start with "code-", on a context that was opened on a file. Tables
 * that cannot be read are passed over, since dwk_verify reports them. DWK_E_UNSUPPORTED for any
 * other target, and DWK_END if the callback stops the run. `summary` may be NULL. */
DWK_API dwk_status dwk_verify_code(const dwk_context *context,
                                   const dwk_verify_code_options *options,
                                   dwk_verify_code_summary *summary, dwk_error *error);

DWK_END_DECLS

#endif
