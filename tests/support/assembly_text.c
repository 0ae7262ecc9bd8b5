#include "assembly_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void collect_fixup(void *list, const dwk_fixup *fixup)
{
    fixup_list *fixups = list;
    if (fixups->count == sizeof fixups->items / sizeof *fixup)
        abort();
    fixups->items[fixups->count++] = *fixup;
}

static void print_field(const dwk_fixup *fixup)
{
    bool is_offset = fixup->kind == DWK_FIXUP_SECTION_OFFSET;
    printf(".%" PRIu32 "byte %s%s%s%+" PRId64 "%s\n", fixup->size, is_offset ? ".Lstart" : "",
           is_offset ? fixup->section : (const char *)fixup->symbol,
           fixup->kind == DWK_FIXUP_TLS_OFFSET ? "@dtpoff" : "", fixup->addend,
           fixup->kind == DWK_FIXUP_PC_RELATIVE ? "-." : "");
}

void print_section(const char *name, bool is_loaded, dwk_bytes bytes, const fixup_list *fixups)
{
    printf(".section %s,\"%s\",%%progbits\n.Lstart%s:\n", name, is_loaded ? "a" : "", name);
    for (size_t offset = 0, next = 0; offset < bytes.size;) {
        if (next < fixups->count && fixups->items[next].offset == offset) {
            print_field(&fixups->items[next]);
            offset += fixups->items[next++].size;
        } else {
            printf(".byte %u\n", bytes.data[offset++]);
        }
    }
}
