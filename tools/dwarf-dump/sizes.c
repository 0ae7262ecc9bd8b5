/* --show-section-sizes. */
#include "request.h"

#include "common/tool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NAME = 256
};

static const char rule[] = "----------------------------------------------------\n";

static bool is_debug_section(const dwk_object_info *info, const char *name)
{
    static const char *const plain[] = {".debug", ".zdebug", ".gdb_index", NULL};
    static const char *const macho[] = {"__debug",     "__zdebug",    "__apple",
                                        "__gdb_index", "__swift_ast", NULL};
    const char *const *prefix = info->format == DWK_OBJECT_FORMAT_MACHO ? macho : plain;
    while (*prefix && strncmp(name, *prefix, strlen(*prefix)) != 0)
        prefix++;
    return *prefix != NULL;
}

char *printable(const char *text)
{
    char *result = NULL;
    size_t size;
    FILE *stream = open_memstream(&result, &size);
    if (stream) {
        dwk_text_print(text, tool_sink(stream));
        fclose(stream);
    }
    return result;
}

json_t *section_sizes(const dwk_object *object)
{
    json_t *sizes = json_object();
    const dwk_object_section *section;
    for (size_t i = 0; sizes && (section = dwk_object_section_by_index(object, i)); i++) {
        if (!is_debug_section(dwk_object_get_info(object), section->name))
            continue;
        char start[LONGEST_NAME + 1];
        snprintf(start, sizeof start, "%.*s", LONGEST_NAME, section->name);
        char *name = printable(start);
        uint64_t size = (uint64_t)json_integer_value(json_object_get(sizes, name));
        size = section->stored_size < INT64_MAX - size ? size + section->stored_size : INT64_MAX;
        if (json_object_set_new(sizes, name, json_integer((json_int_t)size)) != 0) {
            json_decref(sizes);
            sizes = NULL;
        }
        free(name);
    }
    return sizes;
}

static void print_dashes(FILE *output, int count)
{
    while (count-- > 0)
        fputc('-', output);
}

void print_section_sizes(dump_request *request, const dwk_object *object)
{
    FILE *output = request->output;
    const dwk_object_info *info = dwk_object_get_info(object);
    json_t *sizes = section_sizes(object);
    if (!sizes) {
        report_no_memory(request);
        return;
    }
    const char *name;
    const json_t *size;
    int name_width = (int)strlen("SECTION"), size_width = (int)strlen("SIZE (b)");
    json_object_foreach (sizes, name, size) {
        int digits = snprintf(NULL, 0, "%lld", json_integer_value(size));
        name_width = (int)strlen(name) > name_width ? (int)strlen(name) : name_width;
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
    json_object_foreach (sizes, name, size) {
        total += (uint64_t)json_integer_value(size);
        fprintf(output, "%-*s  %*lld (%.2f%%)\n", name_width, name, size_width,
                json_integer_value(size), json_number_value(size) * percent);
    }
    fprintf(output, "\n Total Size: %" PRIu64 "  (%.2f%%)\n Total File Size: %zu\n%s", total,
            (double)total * percent, info->bytes.size, rule);
    json_decref(sizes);
}
