#include "dump/register_names.h"

#include <dwarf/lowlevel/arch.h>

#include <string.h>

/* Registers that LLVM calls a prefix, their number from `first`, and a suffix. With a `count` of 1
 * there is no number, and with no prefix the suffix follows the ABI's name. */
typedef struct renamed_registers {
    dwk_arch archs[2];
    uint32_t first;
    uint32_t count;
    const char *prefix;
    const char *suffix;
} renamed_registers;

static const renamed_registers renamings[] = {
    {{DWK_ARCH_AARCH64}, 0, 31, "W", ""},
    {{DWK_ARCH_AARCH64}, 31, 1, "WSP", ""},
    {{DWK_ARCH_AARCH64}, 64, 32, "B", ""},
    {{DWK_ARCH_BPF}, 0, 12, "W", ""},
    {{DWK_ARCH_LOONGARCH32, DWK_ARCH_LOONGARCH64}, 0, 32, "R", ""},
    {{DWK_ARCH_LOONGARCH32, DWK_ARCH_LOONGARCH64}, 32, 32, "F", "_64"},
    {{DWK_ARCH_MIPS64}, 8, 8, "T", "_64"},
    {{DWK_ARCH_MIPS, DWK_ARCH_MIPS64}, 0, 32, NULL, "_64"},
    {{DWK_ARCH_MIPS, DWK_ARCH_MIPS64}, 32, 32, "D", "_64"},
    {{DWK_ARCH_MIPS, DWK_ARCH_MIPS64}, 64, 2, NULL, "0"},
    {{DWK_ARCH_MSP430}, 0, 1, "PC", ""},
    {{DWK_ARCH_MSP430}, 1, 1, "SP", ""},
    {{DWK_ARCH_MSP430}, 2, 1, "SR", ""},
    {{DWK_ARCH_MSP430}, 3, 1, "CG", ""},
    {{DWK_ARCH_PPC64}, 0, 32, "X", ""},
    {{DWK_ARCH_PPC64}, 65, 2, NULL, "8"},
    {{DWK_ARCH_PPC, DWK_ARCH_PPC64}, 77, 32, "VF", ""},
    {{DWK_ARCH_RISCV32, DWK_ARCH_RISCV64}, 0, 32, "X", ""},
    {{DWK_ARCH_RISCV32, DWK_ARCH_RISCV64}, 32, 32, "F", "_H"},
    {{DWK_ARCH_S390, DWK_ARCH_S390X}, 0, 32, NULL, "D"},
};

static const renamed_registers *renaming_of(dwk_arch arch, uint32_t number)
{
    for (size_t i = 0; number != DWK_NO_REGISTER && i < DWKI_COUNT(renamings); i++) {
        const renamed_registers *each = &renamings[i];
        if ((each->archs[0] == arch || each->archs[1] == arch) &&
            number - each->first < each->count)
            return each;
    }
    return NULL;
}

void dwki_renamer_flush(dwki_renamer *renamer)
{
    /* Registers are in capitals, unlike bytes in hex. */
    bool may_be_register = renamer->size > 0 && !renamer->is_in_quotes && renamer->word[0] >= 'A' &&
                           renamer->word[0] <= 'Z';
    uint32_t number = may_be_register
                          ? dwk_register_from_name(renamer->arch, renamer->word, renamer->size)
                          : DWK_NO_REGISTER;
    const renamed_registers *renaming = renaming_of(renamer->arch, number);
    if (!renaming || !renaming->prefix)
        dwki_put_chars(renamer->text, renamer->word, renamer->size);
    else
        dwki_put(renamer->text, renaming->prefix);
    if (renaming && renaming->prefix && renaming->count > 1)
        dwki_put_unsigned(renamer->text, number - renaming->first);
    dwki_put(renamer->text, renaming ? renaming->suffix : "");
    renamer->size = 0;
}

bool dwki_renamer_write(void *user, const char *chars, size_t size)
{
    dwki_renamer *renamer = user;
    for (size_t i = 0; i < size; i++) {
        bool ends_word = strchr(" ,:=+-()[]\"", chars[i]) != NULL;
        if (ends_word || renamer->size == sizeof renamer->word)
            dwki_renamer_flush(renamer);
        if (ends_word)
            dwki_put_char(renamer->text, chars[i]);
        else
            renamer->word[renamer->size++] = chars[i];
        renamer->is_in_quotes ^= chars[i] == '"';
    }
    return !renamer->text->failed;
}
