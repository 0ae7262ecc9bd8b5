/* usage: breakpoints FILE PLACE...
 * Prints where a breakpoint goes for each PLACE, a function's name or SOURCE:LINE. */
#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SHOWN = 8,
};

static size_t at_function(const dwk_context *context, const char *name, dwk_line_address *places)
{
    dwk_die dies[MOST_SHOWN];
    size_t count = 0;
    (void)dwk_name_find(context, name, NULL, dies, MOST_SHOWN, &count, NULL);
    for (size_t i = 0; i < count && i < MOST_SHOWN; i++) {
        if (dwk_function_breakpoint(context, &dies[i], &places[i], NULL) != DWK_OK)
            places[i] = (dwk_line_address){0};
    }
    return count;
}

int main(int argc, char **argv)
{
    dwk_context *context;
    if (argc < 2 || dwk_context_open(argv[1], NULL, &context, NULL) != DWK_OK)
        return 2;
    for (int i = 2; i < argc; i++) {
        dwk_line_address places[MOST_SHOWN];
        size_t count = 0;
        char *colon = strchr(argv[i], ':');
        if (colon) {
            *colon = '\0';
            (void)dwk_line_addresses(context, argv[i], (uint32_t)strtoul(colon + 1, NULL, 10),
                                     places, MOST_SHOWN, &count, NULL);
        } else {
            count = at_function(context, argv[i], places);
        }
        for (size_t j = 0; j < count && j < MOST_SHOWN; j++)
            printf("%" PRIx64 ":%" PRIu32 " ", places[j].address, places[j].position.line);
        putchar('\n');
    }
    dwk_context_close(context);
    return 0;
}
