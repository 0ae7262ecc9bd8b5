#include "exercise.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A small file can rightly make a huge dump, by naming one long string many times. */
enum {
    MAX_TEXT = 8 << 20
};

void see_number(outcome *seen, uint64_t number)
{
    seen->digest = (seen->digest ^ number) * 0x100000001b3;
}

/* Checked by AddressSanitizer, but not traced: no branch here is worth exploring. */
#ifdef __clang__
#define UNTRACED __attribute__((no_sanitize("coverage")))
#else
#define UNTRACED
#endif

UNTRACED void see_bytes(outcome *seen, dwk_bytes bytes)
{
    uint64_t digest = seen->digest;
    for (size_t i = 0; i < bytes.size; i++)
        digest = digest * 31 + bytes.data[i];
    seen->digest = digest;
}

void see_string(outcome *seen, const char *string)
{
    see_bytes(seen, (dwk_bytes){(const uint8_t *)string, string ? strlen(string) : 0});
}

void see_error(void *user, const dwk_error *error)
{
    outcome *seen = user;
    if (error->status >= 0 || !error->what) {
        fputs("a failure came with no error\n", stderr);
        abort();
    }
    seen->out_of_memory |= error->status == DWK_E_NO_MEMORY;
    dwk_error_print(error, seeing_sink(seen));
}

bool see_status(outcome *seen, dwk_status status, const dwk_error *error)
{
    see_number(seen, (uint64_t)status);
    if (status < 0)
        see_error(seen, error);
    return status == DWK_OK;
}

UNTRACED static bool see_text(void *user, const char *text, size_t size)
{
    outcome *seen = user;
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)text[i];
        if ((c < ' ' && c != '\n' && c != '\t') || c == 0x7f) {
            fprintf(stderr, "control character 0x%02x in the output\n", c);
            abort();
        }
    }
    see_bytes(seen, (dwk_bytes){(const uint8_t *)text, size});
    seen->text_size += size;
    return seen->text_size < MAX_TEXT;
}

dwk_sink seeing_sink(outcome *seen)
{
    return (dwk_sink){see_text, seen};
}
