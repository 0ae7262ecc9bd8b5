#include "dialect.h"

#include <string.h>
#include <strings.h>

static const dialect dialects[] = {
    [DWK_ARCH_ARM] = {.comment = '@', .hash_is_immediate = true},
    [DWK_ARCH_AARCH64] = {.semicolon = COMMENTS_FOR_APPLE,
                          .hash_is_immediate = true,
                          .percents_separate = true,
                          .llvm_data_alignment = -4},
    [DWK_ARCH_RISCV64] = {.llvm_data_alignment = -8},
    [DWK_ARCH_PPC] = {.dotted_registers = true},
    [DWK_ARCH_PPC64] = {.dotted_registers = true},
    [DWK_ARCH_MIPS64] = {.llvm_data_alignment = -8},
    [DWK_ARCH_SPARC] = {.comment = '!'},
    [DWK_ARCH_SPARC64] = {.comment = '!'},
    [DWK_ARCH_AVR] = {.semicolon = COMMENTS},
    [DWK_ARCH_MSP430] = {.semicolon = COMMENTS, .hash_is_immediate = true},
};

const dialect *dialect_of(dwk_arch arch)
{
    return &dialects[arch < sizeof dialects / sizeof dialects[0] ? arch : DWK_ARCH_UNKNOWN];
}

platform platform_of_triple(const char *rest)
{
    bool is_apple = strcasestr(rest, "apple") || strcasestr(rest, "darwin") ||
                    strcasestr(rest, "macos") || strcasestr(rest, "ios");
    return is_apple ? PLATFORM_APPLE : PLATFORM_OTHER;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (strncasecmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    }
    return false;
}

platform platform_of_source(const char *text)
{
    static const char *const of_macho[] = {".subsections_via_symbols",
                                           ".build_version",
                                           ".macosx_version_min",
                                           ".ios_version_min",
                                           ".private_extern",
                                           ".alt_entry",
                                           "__TEXT",
                                           "__DATA",
                                           NULL};
    static const char *const of_elf[] = {".type", ".size", ".hidden", ".note.GNU-stack", NULL};
    platform found = PLATFORM_UNKNOWN;
    for (; *(text += strspn(text, " \t\r\n")); text += strcspn(text, "\r\n")) {
        if (strncasecmp(text, ".section", 8) == 0)
            text += 8 + strspn(text + 8, " \t");
        if (starts_with_any(text, of_elf))
            return PLATFORM_OTHER;
        if (starts_with_any(text, of_macho))
            found = PLATFORM_APPLE;
    }
    return found;
}
