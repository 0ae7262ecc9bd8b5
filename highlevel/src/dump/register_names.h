/* For DWK_DUMP_LLVM_NAMES: gives registers LLVM's names, in the text of expressions and CFI. */
#ifndef DWKI_DUMP_REGISTER_NAMES_H
#define DWKI_DUMP_REGISTER_NAMES_H

#include "dump/dumper.h"

typedef struct dwki_renamer {
    dwki_text *text;
    dwk_arch arch;
    bool is_in_quotes;
    size_t size; /* of the word so far */
    char word[32];
} dwki_renamer;

bool dwki_renamer_write(void *user, const char *chars, size_t size);
void dwki_renamer_flush(dwki_renamer *renamer);

/* A sink that leads to `text`: directly, unless the dump has that flag. */
static inline dwk_sink dwki_renamer_begin(dwki_renamer *renamer, const dwki_dumper *dumper,
                                          dwki_text *text)
{
    renamer->size = 0;
    if (!(dumper->options.flags & DWK_DUMP_LLVM_NAMES))
        return dwki_text_sink(text);
    *renamer = (dwki_renamer){.text = text, .arch = dwk_context_target(dumper->context)->arch};
    return (dwk_sink){dwki_renamer_write, renamer};
}

/* Writes the last word. Passes on the status of the printer that wrote to the sink. */
static inline dwk_status dwki_renamer_end(dwki_renamer *renamer, dwk_status status)
{
    if (renamer->size == 0)
        return status;
    dwki_renamer_flush(renamer);
    return renamer->text->failed ? DWK_E_IO : status;
}

#endif
