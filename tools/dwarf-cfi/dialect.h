/* How the assemblers of an architecture read source. */
#ifndef DIALECT_H
#define DIALECT_H

#include <dwarf/lowlevel/arch.h>

/* What `;` does in a source file. */
typedef enum semicolon {
    SEPARATES,
    COMMENTS,
    COMMENTS_FOR_APPLE,
} semicolon;

typedef struct dialect {
    char comment; /* starts a line comment, besides `//` and `#`; or 0 */
    semicolon semicolon;
    bool hash_is_immediate; /* in an instruction, `#` starts an operand and no comment */
    bool percents_separate; /* `%%` ends a statement */
    bool dotted_registers;  /* `r.28` is `r28`, and `r.sp` is `sp` */
    /* The factor of LLVM's CIEs in ELF, where it is not that of the GNU assembler; or 0. */
    int32_t llvm_data_alignment;
} dialect;

/* Never NULL. */
const dialect *dialect_of(dwk_arch arch);

/* Whose systems source is for. */
typedef enum platform {
    PLATFORM_UNKNOWN,
    PLATFORM_APPLE,
    PLATFORM_OTHER,
} platform;

/* From what follows the architecture in a target such as `arm64-apple-macos`. */
platform platform_of_triple(const char *rest);

/* Apple's, if the source has directives of Mach-O and none of ELF. */
platform platform_of_source(const char *text);

#endif
