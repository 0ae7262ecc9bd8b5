/* A unit's line table: lowlevel's writer, on a section that grows. */
#include "builder/state.h"

enum {
    ROWS_AT_ONCE = 256,
    LONGEST_ROW = 64, /* every register changes, each by its longest instruction */
};

static uint64_t line_string_offset(void *strings, const char *text)
{
    return dwki_output_string(strings, text, strlen(text));
}

bool dwk_builder_line_table(dwk_builder *builder, const dwk_line_options *options)
{
    dwki_output *lines = &builder->outputs[DWKI_OUT_LINE];
    if (builder->depth != 1)
        return dwki_builder_misuse(builder, "only a unit's root has a line table", builder->depth);
    dwk_line_options known;
    if (!dwki_builder_offset_attr(builder, DWK_AT_stmt_list, DWK_CLASSES_LINEPTR, lines) ||
        !dwki_writer_options(&lines->writer, &known, sizeof known, options))
        return dwki_builder_settle(lines);
    known.struct_size = sizeof known;
    known.string_offset = line_string_offset;
    known.user = &builder->outputs[DWKI_OUT_LINE_STR];

    dwk_writer header = dwk_writer_begin(NULL, 0, lines->writer.encoding);
    dwk_line_writer_begin(&header, &known);
    if (!dwki_output_reserve(lines, header.size))
        return false;
    builder->lines = dwk_line_writer_begin(&lines->writer, &known);
    builder->has_lines = true;
    builder->file_count = known.file_count;
    return dwki_builder_settle(lines);
}

bool dwk_builder_rows(dwk_builder *builder, const void *symbol, const dwk_line_row *rows,
                      size_t count)
{
    dwki_output *lines = &builder->outputs[DWKI_OUT_LINE];
    if (!builder->has_lines)
        return dwki_builder_misuse(builder, "no line table is open", 0);
    for (size_t done = 0; done < count && dwki_builder_ok(builder); done += ROWS_AT_ONCE) {
        size_t batch = count - done < ROWS_AT_ONCE ? count - done : ROWS_AT_ONCE;
        if (dwki_output_reserve(lines, batch * LONGEST_ROW))
            dwk_line_writer_rows(&builder->lines, symbol, rows + done, batch);
        dwki_builder_settle(lines);
    }
    return dwki_builder_ok(builder);
}
