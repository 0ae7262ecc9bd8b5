#include "dialect.h"

static const dialect dialects[] = {
    [DWK_ARCH_ARM] = {.comment = '@', .hash_is_immediate = true},
    [DWK_ARCH_AARCH64] = {.hash_is_immediate = true},
    [DWK_ARCH_SPARC] = {.comment = '!'},
    [DWK_ARCH_SPARC64] = {.comment = '!'},
};

const dialect *dialect_of(dwk_arch arch)
{
    return &dialects[arch < sizeof dialects / sizeof dialects[0] ? arch : DWK_ARCH_UNKNOWN];
}
