/* --show-section-sizes. */
#include "request.h"

#include "common/tool.h"

#include <inttypes.h>
#include <string.h>

static const char rule[] = "----------------------------------------------------\n";

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A line of the table stands for all the sections of one name, at the first of them. */
static bool has_line(const dwk_object_section *section)
{
    const char *name = section->canonical_name;
    return section->instance == 0 && (starts_with(name, ".debug") || starts_with(name, ".apple_") ||
                                      strcmp(name, ".gdb_index") == 0);
}

static uint64_t total_size(const dwk_object *object, const char *name)
{
    uint64_t size = 0;
    const dwk_object_section *section;
    for (uint32_t i = 0; (section = dwk_object_section_by_name(object, name, i)); i++)
        size += section->stored_size;
    return size;
}

static void print_dashes(FILE *output, int count)
{
    while (count-- > 0)
        fputc('-', output);
}

int print_section_sizes(const dump_request *request, const dwk_object *object)
{
    FILE *output = request->output;
    const dwk_object_info *info = dwk_object_get_info(object);
    const dwk_object_section *section;
    int name_width = (int)strlen("SECTION"), size_width = (int)strlen("SIZE (b)");
    for (size_t i = 0; (section = dwk_object_section_by_index(object, i)); i++) {
        if (!has_line(section))
            continue;
        int name_size = (int)strnlen(section->name, 256);
        int digits = snprintf(NULL, 0, "%" PRIu64, total_size(object, section->canonical_name));
        name_width = name_size > name_width ? name_size : name_width;
        size_width = digits > size_width ? digits : size_width;
    }

    fprintf(output, "%sfile: ", rule);
    dwk_text_print(info->name, tool_sink(output));
    fprintf(output, "\n%s%-*s  %*s\n", rule, name_width, "SECTION", size_width, "SIZE (b)");
    print_dashes(output, name_width);
    fputs("  ", output);
    print_dashes(output, size_width);
    fputc('\n', output);

    uint64_t total = 0;
    double percent = 100.0 / (double)info->bytes.size;
    for (size_t i = 0; (section = dwk_object_section_by_index(object, i)); i++) {
        if (!has_line(section))
            continue;
        uint64_t size = total_size(object, section->canonical_name);
        total += size;
        dwk_text_print(section->name, tool_sink(output));
        fprintf(output, "%*" PRIu64 " (%.2f%%)\n",
                name_width - (int)strnlen(section->name, 256) + 2 + size_width, size,
                (double)size * percent);
    }
    fprintf(output, "\n Total Size: %" PRIu64 "  (%.2f%%)\n Total File Size: %zu\n%s", total,
            (double)total * percent, info->bytes.size, rule);
    return TOOL_SUCCESS;
}
