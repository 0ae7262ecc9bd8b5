/* Prints the frames at an address, innermost first: frames_at_address FILE ADDRESS */
#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/open.h>

#include <stdio.h>
#include <stdlib.h>

#define MAX_FRAMES 64

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s FILE ADDRESS\n", argv[0]);
        return 2;
    }
    dwk_context *context = NULL;
    dwk_source_frame frames[MAX_FRAMES];
    size_t count = 0;
    dwk_error error;
    dwk_status status = dwk_context_open(argv[1], NULL, &context, &error);
    if (status == DWK_OK)
        status = dwk_address_frames(context, strtoull(argv[2], NULL, 16), frames, MAX_FRAMES,
                                    &count, &error);

    for (size_t i = 0; i < count && i < MAX_FRAMES; i++) {
        const dwk_source_position *at = &frames[i].position;
        printf("%s at %s:%u:%u%s\n", frames[i].function ? frames[i].function : "??",
               at->file ? at->file : "??", at->line, at->column,
               frames[i].flags & DWK_SOURCE_INLINED ? ", inlined in" : "");
    }
    if (status != DWK_OK)
        fprintf(stderr, "%s\n", status < 0 ? error.what : "nothing is at that address");
    dwk_context_close(context);
    return status != DWK_OK;
}
