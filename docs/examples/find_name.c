/* Prints where a function, variable or type is declared: find_name FILE NAME */
#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    dwk_context *context;
    dwk_error error;
    if (argc != 3 || dwk_context_open(argv[1], NULL, &context, &error) != DWK_OK) {
        fprintf(stderr, "%s\n", argc != 3 ? "usage: find_name FILE NAME" : error.what);
        return 2;
    }
    dwk_die dies[16];
    size_t count;
    dwk_status status = dwk_name_find(context, argv[2], NULL, dies, 16, &count, &error);
    if (status != DWK_OK)
        fprintf(stderr, "%s\n", status == DWK_NOT_FOUND ? "no such name" : error.what);
    for (size_t i = 0; i < count && i < 16; i++) {
        dwk_source_position position;
        if (dwk_die_declared_at(&dies[i], &position, NULL) == DWK_OK && position.file)
            printf("%s:%u\n", position.file, (unsigned)position.line);
    }
    dwk_context_close(context);
    return status != DWK_OK;
}
