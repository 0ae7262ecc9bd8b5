/* Prints the tree of DIEs in a file, with their names. Links dwarfkit::highlevel. */
#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/open.h>

#include <inttypes.h>
#include <stdio.h>

static bool write_stream(void *stream, const char *text, size_t size)
{
    return fwrite(text, 1, size, stream) == size;
}

static int report(const dwk_error *error)
{
    dwk_error_print(error, (dwk_sink){write_stream, stderr});
    fputc('\n', stderr);
    return 1;
}

static dwk_status print_unit(const dwk_unit *unit, dwk_error *error)
{
    dwk_status status = dwk_unit_split(unit, &unit, error); /* a skeleton's DIEs are elsewhere */
    if (status != DWK_OK)
        return status;
    dwk_die_iter dies = dwk_die_begin(unit, 0);
    dwk_die die;
    while ((status = dwk_die_next(&dies, &die, error)) == DWK_OK) {
        const char *tag = dwk_constant_name(DWK_FAMILY_TAG, die.tag), *name = "";
        status = dwk_die_name(&die, &name, error);
        if (status < 0)
            break;
        printf("0x%08" PRIx64 " %*s%s ", die.offset, (int)die.depth * 2, "", tag ? tag : "?");
        dwk_text_print(name, (dwk_sink){write_stream, stdout});
        putchar('\n');
    }
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: walk_dies FILE\n", stderr);
        return 2;
    }
    dwk_context *context;
    dwk_error error;
    if (dwk_context_open(argv[1], NULL, &context, &error) != DWK_OK)
        return report(&error);

    int code = 0;
    dwk_unit_iter units = dwk_unit_begin(context);
    const dwk_unit *unit;
    dwk_status status;
    while ((status = dwk_unit_next(&units, &unit, &error)) != DWK_END) {
        if (status < 0 || print_unit(unit, &error) < 0)
            code = report(&error); /* a bad unit does not cost the others */
    }
    dwk_context_close(context);
    return code;
}
