/* Prints written bytes as assembly, so that GNU as turns their fixups into relocations. A symbol is
 * its name. */
#ifndef TEST_ASSEMBLY_TEXT_H
#define TEST_ASSEMBLY_TEXT_H

#include <dwarf/lowlevel/writer.h>

/* Starts zeroed. */
typedef struct fixup_list {
    dwk_fixup items[4096];
    size_t count;
} fixup_list;

/* A writer's callback, whose user is a fixup_list. */
void collect_fixup(void *list, const dwk_fixup *fixup);

void print_section(const char *name, bool is_loaded, dwk_bytes bytes, const fixup_list *fixups);

#endif
