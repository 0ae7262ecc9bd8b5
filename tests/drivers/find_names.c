/* find_names FILE KINDS FLAGS JOBS NAME...
 * Prints a line for each name's status, then one for each match and each part passed over. */
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/type_name.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool write_out(void *user, const char *text, size_t size)
{
    return fwrite(text, 1, size, user) == size;
}

static void print_skipped(void *user, const dwk_error *error)
{
    printf("skipped\t");
    dwk_error_print(error, (dwk_sink){write_out, user});
    putchar('\n');
}

int main(int argc, char **argv)
{
    dwk_context *context;
    if (argc < 5 || dwk_context_open(argv[1], NULL, &context, NULL) != DWK_OK)
        return 2;
    dwk_name_options options = {.struct_size = sizeof options,
                                .kinds = (uint32_t)strtoul(argv[2], NULL, 0),
                                .flags = (uint32_t)strtoul(argv[3], NULL, 0),
                                .jobs = (uint32_t)strtoul(argv[4], NULL, 0),
                                .skipped = print_skipped,
                                .user = stdout};
    for (int i = 5; i < argc; i++) {
        dwk_die dies[64];
        size_t count;
        printf("name\n");
        dwk_status status = dwk_name_find(context, argv[i], &options, dies, 64, &count, NULL);
        printf("status\t%s\n", dwk_status_name(status));
        for (size_t match = 0; match < count && match < 64; match++) {
            printf("match\t%s\t", dwk_constant_name(DWK_FAMILY_TAG, dies[match].tag));
            dwk_die_name_print(&dies[match], DWK_PRINT_QUALIFIED, (dwk_sink){write_out, stdout},
                               NULL);
            printf("\t%s\t%#" PRIx64 "\n", dwk_unit_get_info(dies[match].unit)->section->file,
                   dies[match].offset);
        }
    }
    dwk_context_close(context);
    return 0;
}
