/* One thread's answers to a batch, until they are printed. Names and paths come again and again,
 * and may be long, so the text only refers to each. It holds nothing of a module. */
#ifndef SYMBOLIZER_ANSWER_TEXT_H
#define SYMBOLIZER_ANSWER_TEXT_H

#include <dwarf/object/object.h>

#include <stdio.h>
#include <string.h>

/* Starts zeroed. */
typedef struct answer_text {
    char *chars;
    size_t size;
    size_t capacity;
    struct kept_string *kept;  /* a list of all */
    struct string_slot *slots; /* those of the present module, by where they lie in it */
    size_t slot_count;
    size_t used_slots;
} answer_text;

void text_reserve(answer_text *text, size_t extra);

static inline void text_put_chars(answer_text *text, const void *chars, size_t size)
{
    if (size >= text->capacity - text->size)
        text_reserve(text, size);
    memcpy(text->chars + text->size, chars, size);
    text->size += size;
}

static inline void text_put(answer_text *text, const char *string)
{
    text_put_chars(text, string, strlen(string));
}

/* `before`, and the number in decimal. */
void text_put_number(answer_text *text, const char *before, uint64_t number);

/* `before`, and the number in hex. */
void text_put_hex(answer_text *text, const char *before, uint64_t number);

/* A string of the present module, made safe for a terminal. With `demangle_for`, which is that
 * module or NULL, it is demangled first. It lasts until the text is cleared. */
const char *text_readable(answer_text *text, const char *string, const dwk_object *demangle_for);

/* Puts the same, or `??` for a string that is NULL or empty. */
void text_put_readable(answer_text *text, const char *string, const dwk_object *demangle_for);

/* Another module may then have its strings at the same places. */
void text_leave_module(answer_text *text);

/* Writes what was put between two values of `size`. */
void text_print(const answer_text *text, size_t begin, size_t end, FILE *out);

void text_clear(answer_text *text);

#endif
