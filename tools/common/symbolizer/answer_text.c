#include "answer_text.h"

#include "common/text.h"
#include "names.h"

#include <inttypes.h>
#include <stdlib.h>

/* In the text, a zero byte and a pointer stand for one of these. */
typedef struct kept_string {
    struct kept_string *older;
    size_t size;
    char chars[];
} kept_string;

typedef struct string_slot {
    const char *original;
    const kept_string *kept;
    bool is_demangled;
} string_slot;

void text_reserve(answer_text *text, size_t extra)
{
    text->capacity = 2 * text->capacity + extra + 4096;
    text->chars = tool_must_have(realloc(text->chars, text->capacity));
}

void text_put_number(answer_text *text, const char *before, uint64_t number)
{
    char digits[20];
    char *end = digits + sizeof digits, *start = end;
    do
        *--start = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    text_put(text, before);
    text_put_chars(text, start, (size_t)(end - start));
}

void text_put_hex(answer_text *text, const char *before, uint64_t number)
{
    char digits[sizeof "0x" + 16];
    snprintf(digits, sizeof digits, "0x%" PRIx64, number);
    text_put(text, before);
    text_put(text, digits);
}

static string_slot *find_slot(const answer_text *text, const char *original, bool is_demangled)
{
    size_t index = (size_t)((uintptr_t)original * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (;; index++) {
        string_slot *slot = &text->slots[index & (text->slot_count - 1)];
        if (!slot->original || (slot->original == original && slot->is_demangled == is_demangled))
            return slot;
    }
}

static void grow_slots(answer_text *text)
{
    string_slot *old = text->slots;
    size_t old_count = text->slot_count;
    text->slot_count = old_count > 0 ? 4 * old_count : 64;
    text->slots = tool_must_have(calloc(text->slot_count, sizeof *text->slots));
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].original)
            *find_slot(text, old[i].original, old[i].is_demangled) = old[i];
    }
    free(old);
}

static bool append(void *text, const char *chars, size_t size)
{
    text_put_chars(text, chars, size);
    return true;
}

/* The end of the text is borrowed for escaping. */
static const kept_string *keep(answer_text *text, const char *string)
{
    size_t start = text->size;
    dwk_text_print(string, (dwk_sink){append, text});
    text_put_chars(text, "", 1);
    size_t size = text->size - start;
    text->size = start;
    kept_string *kept = tool_must_have(malloc(sizeof *kept + size));
    kept->older = text->kept;
    kept->size = size - 1;
    memcpy(kept->chars, text->chars + start, size);
    return text->kept = kept;
}

static const kept_string *find_kept(answer_text *text, const char *string,
                                    const dwk_object *demangle_for)
{
    if (2 * text->used_slots >= text->slot_count)
        grow_slots(text);
    string_slot *slot = find_slot(text, string, demangle_for != NULL);
    if (!slot->original) {
        char *name = demangle_for ? symbolizer_demangle(demangle_for, string) : NULL;
        *slot = (string_slot){string, keep(text, name ? name : string), demangle_for != NULL};
        text->used_slots++;
        free(name);
    }
    return slot->kept;
}

const char *text_readable(answer_text *text, const char *string, const dwk_object *demangle_for)
{
    return find_kept(text, string, demangle_for)->chars;
}

void text_put_readable(answer_text *text, const char *string, const dwk_object *demangle_for)
{
    const kept_string *kept = string ? find_kept(text, string, demangle_for) : NULL;
    if (!kept || kept->size == 0) {
        text_put(text, "??");
        return;
    }
    text_put_chars(text, "", 1);
    text_put_chars(text, (const void *)&kept, sizeof(void *));
}

void text_leave_module(answer_text *text)
{
    free(text->slots);
    text->slots = NULL;
    text->slot_count = text->used_slots = 0;
}

void text_print(const answer_text *text, size_t begin, size_t end, FILE *out)
{
    const char *next = text->chars + begin;
    const char *last = text->chars + end;
    for (const char *mark; (mark = memchr(next, 0, (size_t)(last - next)));) {
        const kept_string *kept;
        memcpy((void *)&kept, mark + 1, sizeof(void *));
        fwrite_unlocked(next, 1, (size_t)(mark - next), out);
        fwrite_unlocked(kept->chars, 1, kept->size, out);
        next = mark + 1 + sizeof(void *);
    }
    fwrite_unlocked(next, 1, (size_t)(last - next), out);
}

void text_clear(answer_text *text)
{
    for (kept_string *kept = text->kept, *older; kept; kept = older) {
        older = kept->older;
        free(kept);
    }
    free(text->slots);
    free(text->chars);
    *text = (answer_text){0};
}
