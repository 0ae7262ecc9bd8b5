/* The section and subsection that statements go to, since each has its own open procedure. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"

static void switch_to(checker *c, const char *name, size_t length, int64_t subsection)
{
    char *key = tool_format("%" PRId64 " %.*s", subsection, (int)length, name);
    c->section =
        (section_pair){symbol_add(&c->section_names, key, strlen(key)), c->section.current};
    free(key);
}

/* What is not a number, such as a section's flags, leaves it at 0. */
static int64_t read_subsection(const statement *in, const char *text)
{
    operand number = read_operand(in, &text);
    return number.kind == OPERAND_NUMBER ? number.value : 0;
}

static void switch_to_named(checker *c, const statement *in, const char *text, bool has_subsection)
{
    bool is_quoted = *text == '"';
    text += is_quoted;
    size_t length = strcspn(text, is_quoted ? "\"" : ", \t");
    const char *comma = strchr(text + length, ',');
    switch_to(c, as_written(in, text), length,
              has_subsection && comma ? read_subsection(in, skip_spaces(comma + 1)) : 0);
    /* A macro or its argument may name any section. */
    c->section_is_unsure |= strpbrk(text, "\\(") || (*text != '.' && c->input.is_for_preprocessor);
}

bool follow_section(checker *c, const statement *in, const char *text)
{
    static const char *const short_forms[] = {".text",  ".data",  ".bss",  ".rodata",
                                              ".rdata", ".sdata", ".sbss", ".tdata",
                                              ".tbss",  ".lit4",  ".lit8", NULL};
    const char *start = text;
    if (take_any(&text, short_forms)) {
        switch_to(c, start, word_length(start), read_subsection(in, text));
    } else if (take_word(&text, ".section")) {
        switch_to_named(c, in, text, false);
    } else if (take_word(&text, ".subsection")) {
        const char *name = strchr(c->section.current->name, ' ') + 1;
        switch_to(c, name, strlen(name), read_subsection(in, text));
    } else if (take_word(&text, ".pushsection")) {
        if ((c->pushed_count & (c->pushed_count - 1)) == 0)
            c->pushed_sections = tool_must_have(
                reallocarray(c->pushed_sections, 2 * c->pushed_count + 1, sizeof c->section));
        c->pushed_sections[c->pushed_count++] = c->section;
        switch_to_named(c, in, text, true);
    } else if (take_word(&text, ".popsection")) {
        if (c->pushed_count > 0)
            c->section = c->pushed_sections[--c->pushed_count];
    } else if (take_word(&text, ".previous")) {
        if (c->section.previous)
            c->section = (section_pair){c->section.previous, c->section.current};
    } else {
        return false;
    }
    return true;
}

void begin_sections(checker *c)
{
    switch_to(c, ".text", strlen(".text"), 0);
}
