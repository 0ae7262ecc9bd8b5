/* --print-source-context-lines. */
#include "answer.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The text that the unit's line table holds for the file, or NULL. */
static const char *embedded_source(const answer_item *frame)
{
    dwk_line_table table;
    if (!frame->unit || dwk_unit_line_table(frame->unit, &table, NULL) != DWK_OK)
        return NULL;
    dwk_line_entry_iter files = dwk_line_files_begin(&table);
    for (dwk_line_entry entry; dwk_line_entry_next(&files, &entry, NULL) == DWK_OK;) {
        const char *path;
        if (entry.source.text && entry.source.text[0] &&
            dwk_unit_file_path(frame->unit, entry.index, &path, NULL) == DWK_OK &&
            strcmp(path, frame->path) == 0)
            return entry.source.text;
    }
    return NULL;
}

static FILE *open_source(const answer_item *frame)
{
    const char *text = embedded_source(frame);
    struct stat about;
    if (text)
        return fmemopen((void *)text, strlen(text), "r");
    return stat(frame->path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(frame->path, "r")
                                                                    : NULL;
}

/* Tabs are kept, and other control characters are escaped. */
static void put_line(char *line, FILE *out)
{
    line[strcspn(line, "\r\n")] = '\0';
    while (line) {
        dwk_text_print(strsep(&line, "\t"), tool_sink(out));
        fputc(line ? '\t' : '\n', out);
    }
}

char *symbolizer_source_lines(const answer_item *frame, uint64_t count)
{
    FILE *source = count > 0 && frame->path ? open_source(frame) : NULL;
    if (!source)
        return NULL;
    uint64_t wanted = frame->position.line;
    uint64_t first = wanted > count / 2 ? wanted - count / 2 : 1;
    uint64_t last = first + count - 1;
    int width = snprintf(NULL, 0, "%" PRIu64, last - 1);
    tool_text text;
    FILE *out = tool_text_begin(&text);
    char *line = NULL;
    size_t capacity = 0;
    for (uint64_t number = 1; number <= last && getline(&line, &capacity, source) >= 0; number++) {
        if (number < first)
            continue;
        fprintf(out, "%*" PRIu64 " %c: ", width, number, number == wanted ? '>' : ' ');
        put_line(line, out);
    }
    free(line);
    fclose(source);
    return tool_text_end(&text);
}
