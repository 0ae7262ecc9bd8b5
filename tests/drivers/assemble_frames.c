/* Turns directives into an `.eh_frame`, printed as assembly. usage: assemble_frames ARCH < LINES
 *
 *     cie FLAGS PERSONALITY_ENCODING PERSONALITY LSDA_ENCODING      "-" and 255 stand for none
 *     fde CIE_NUMBER SYMBOL SIZE LSDA
 *     DIRECTIVE OFFSET OPERAND...                                   without ".cfi_" */
#include "support/assembly_text.h"

#include <dwarf/lowlevel/frame_writer.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static dwk_arch arch;
static dwk_writer out;
static dwk_written_cie cies[64];
static size_t cie_count;
static dwk_fde_writer fde;

static const char *word(void)
{
    const char *next = strtok(NULL, " ,\t\n");
    return next ? next : "";
}

static int64_t number_of(const char *text)
{
    uint32_t reg = dwk_register_from_name(arch, text, strlen(text));
    return reg != DWK_NO_REGISTER ? (int64_t)reg : (int64_t)strtoll(text, NULL, 0);
}

static dwk_address symbol(void)
{
    const char *name = word();
    return (dwk_address){0, strcmp(name, "-") == 0 ? NULL : name};
}

static void begin_cie(void)
{
    dwk_cie_options options = {sizeof options, arch, .flags = (uint32_t)number_of(word())};
    options.address_encoding = DWK_EH_PE_pcrel | DWK_EH_PE_sdata4;
    options.personality_encoding = (uint8_t)number_of(word());
    options.personality = symbol();
    uint8_t lsda_encoding = (uint8_t)number_of(word());
    options.has_lsda = lsda_encoding != DWK_EH_PE_omit;
    options.lsda_encoding = options.has_lsda ? lsda_encoding : 0;
    dwk_cie_write(&out, &options, &cies[cie_count++ % 64], NULL);
}

static void begin_fde(void)
{
    const dwk_written_cie *cie = &cies[number_of(word()) % 64];
    dwk_address start = symbol();
    uint64_t size = (uint64_t)number_of(word());
    dwk_address lsda = symbol();
    fde = dwk_fde_begin(&out, cie, start, size, lsda.symbol ? &lsda : NULL);
}

static bool escape(uint64_t at)
{
    uint8_t bytes[256];
    size_t size = 0;
    for (const char *next; size < sizeof bytes && *(next = word());)
        bytes[size++] = (uint8_t)number_of(next);
    return dwk_fde_escape(&fde, at, (dwk_bytes){bytes, size});
}

static bool directive(const char *name, uint64_t at)
{
#define IS(text) (strcmp(name, text) == 0)
    if (IS("escape"))
        return escape(at);
    int64_t first = number_of(word()), second = number_of(word());
    uint32_t reg = (uint32_t)first;
    if (IS("def_cfa"))
        return dwk_fde_cfa(&fde, at, reg, second);
    if (IS("def_cfa_offset") || IS("adjust_cfa_offset"))
        return dwk_fde_cfa_offset(&fde, at, first + (name[0] == 'a' ? fde.cfa_offset : 0));
    if (IS("def_cfa_register"))
        return dwk_fde_cfa_register(&fde, at, reg);
    if (IS("offset") || IS("rel_offset"))
        return dwk_fde_saved(&fde, at, reg, second - (name[0] == 'r' ? fde.cfa_offset : 0));
    if (IS("restore"))
        return dwk_fde_restored(&fde, at, reg);
    if (IS("remember_state"))
        return dwk_fde_remember_state(&fde, at);
    if (IS("restore_state"))
        return dwk_fde_restore_state(&fde, at);
    if (IS("endproc"))
        return dwk_fde_end(&fde, NULL) == DWK_OK;
    dwk_cfi_insn insn = {.reg = reg, .source = (uint32_t)second};
    insn.opcode = IS("undefined")                              ? DWK_CFA_undefined
                  : IS("same_value")                           ? DWK_CFA_same_value
                  : IS("register")                             ? DWK_CFA_register
                  : IS("window_save") || IS("negate_ra_state") ? DWK_CFA_AARCH64_negate_ra_state
                                                               : UINT32_MAX;
    return dwk_fde_insn(&fde, at, &insn);
}

int main(int argc, char **argv)
{
    static uint8_t buffer[1 << 20];
    static char text[1 << 22];
    static fixup_list fixups;
    arch = dwk_arch_from_name(argc == 2 ? argv[1] : "", NULL);
    dwk_encoding encoding = {.address_size = dwk_arch_abi(arch)->address_size};
    out = dwk_writer_begin(buffer, sizeof buffer, encoding);
    out.relocate = collect_fixup;
    out.user = &fixups;
    /* Symbols point into the text, so each line is kept. */
    for (char *line = text, *end; fgets(line, (int)(text + sizeof text - line), stdin);
         line = end) {
        end = line + strlen(line) + 1;
        const char *name = strtok(line, " ");
        if (IS("cie"))
            begin_cie();
        else if (IS("fde"))
            begin_fde();
        else if (!directive(name, (uint64_t)number_of(word())))
            break;
    }
    dwk_error error;
    if (dwk_writer_status(&out, &error) != DWK_OK) {
        fprintf(stderr, "assemble_frames: %s\n", error.what);
        return 1;
    }
    print_section(".eh_frame", true, (dwk_bytes){buffer, out.size}, &fixups);
    return 0;
}
