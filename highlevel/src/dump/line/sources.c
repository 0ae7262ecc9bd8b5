/* The list of source files. */
#include "dump/dumper.h"
#include "dump/info/file_names.h"
#include "dump/line/shared_tables.h"

#include <string.h>

/* Paths are held until they are sorted, so each byte counts as this much output. */
enum {
    PATH_COST = 16
};

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const dwki_file_name *)left)->path, ((const dwki_file_name *)right)->path);
}

/* The files past the `known` ones of the header, which DW_LNE_define_file adds. */
static dwk_status add_defined_files(dwki_dumper *dumper, dwki_file_names *names,
                                    const dwk_line_table *table, uint64_t known, dwk_error *error)
{
    for (uint64_t index = known + 1; table->encoding.version < 5 && !dumper->text.failed; index++) {
        const char *path;
        DWKI_TRY(dwk_unit_file_path(table->unit, index, &path, error));
        dwki_dump_charge(dumper, PATH_COST * (uint64_t)strlen(path));
        DWKI_TRY(DWKI_PUSH(names->arena.memory, &names->files, error,
                           (dwki_file_name){.parts = {{"", "", path}}}));
    }
    return DWK_OK;
}

/* A unit with no line table still names its own file. */
static dwk_status add_file_of_unit(dwki_file_names *names, const dwk_unit *unit, dwk_error *error)
{
    dwk_die root;
    dwk_attr attr;
    const char *name, *directory = "";
    DWKI_TRY(dwk_unit_root(unit, &root, error));
    dwk_status status = dwk_die_name(&root, &name, error);
    if (status == DWK_NOT_FOUND && root.tag == DWK_TAG_compile_unit)
        return dwki_section_fail(dwk_unit_get_info(unit)->section, DWK_E_MISSING,
                                 "a unit has neither a name nor a line table", root.offset,
                                 root.tag, error);
    DWKI_TRY(status);
    bool is_absolute = name[0] == '/' || name[0] == '\\' || (name[0] && name[1] == ':');
    if (!is_absolute && dwk_die_attr_inherited(&root, DWK_AT_comp_dir, &attr, NULL) == DWK_OK)
        DWKI_TRY(dwk_attr_string(&attr, &directory, error));
    return DWKI_PUSH(names->arena.memory, &names->files, error,
                     (dwki_file_name){.parts = {{directory, "", name}}});
}

/* Returns whether their tables name any file. */
static bool read_tables_of_units(dwki_dumper *dumper, dwki_file_names *names)
{
    bool has_tables = false;
    const dwk_unit *unit = NULL;
    dwk_line_table table;
    dwki_shared_table *shared;
    dwk_error error;
    dwk_status status;
    dwk_unit_iter units = dwk_unit_begin(dumper->context);
    while ((status = dwk_unit_next(&units, &unit, &error)) != DWK_END) {
        if (!dwki_dump_check(dumper, status, &error))
            continue;
        status = dwk_unit_line_table(unit, &table, &error);
        if (status == DWK_NOT_FOUND || (status == DWK_E_MISSING && dwki_lacks_skeleton(unit))) {
            dwki_dump_check(dumper, add_file_of_unit(names, unit, &error), &error);
            continue;
        }
        if (!dwki_dump_check(dumper, status, &error))
            continue;
        /* A type unit shares the table of a compilation unit, which alone knows the directory. */
        if (dwk_unit_get_info(unit)->type == DWK_UT_type ||
            !dwki_dump_check(dumper, dwki_shared_table_of(&table, &shared, &error), &error) ||
            shared->unit != table.unit)
            continue;
        size_t before = names->files.count;
        if (dwki_dump_check(dumper, dwki_file_names_read(names, &table, &error), &error))
            dwki_dump_check(
                dumper,
                add_defined_files(dumper, names, &table, names->files.count - before, &error),
                &error);
        has_tables |= names->files.count > before;
    }
    return has_tables;
}

static dwk_status read_all_tables(dwki_dumper *dumper, dwki_file_names *names, dwk_error *error)
{
    const dwk_section *section;
    DWKI_TRY(dwk_context_section(dumper->context, DWK_SECTION_LINE, 0, &section, error));
    dwk_line_table table;
    for (uint64_t offset = 0; offset < section->bytes.size; offset = table.end_offset) {
        dwk_status status =
            dwk_line_table_read(dumper->context, section, offset, NULL, &table, error);
        if (dwki_dump_check(dumper, status, error))
            dwki_dump_check(dumper, dwki_file_names_read(names, &table, error), error);
    }
    return DWK_OK;
}

static dwk_status print_sorted(dwki_dumper *dumper, dwki_file_names *names, dwk_error *error)
{
    dwki_file_name *files = names->files.items;
    for (size_t i = 0; i < names->files.count; i++) {
        DWKI_TRY(dwki_file_name_join(names, &files[i], error));
        dwki_dump_charge(dumper, PATH_COST * (uint64_t)files[i].path_size);
        if (dumper->text.failed)
            return DWK_OK;
    }
    DWKI_TRY(dwki_sort(names->arena.memory, files, names->files.count, sizeof *files, compare_paths,
                       error));
    for (size_t i = 0; i < names->files.count; i++) {
        if (i > 0 && compare_paths(&files[i - 1], &files[i]) == 0)
            continue;
        dwki_put_chars(&dumper->text, files[i].path, files[i].path_size);
        dwki_put_char(&dumper->text, '\n');
    }
    return DWK_OK;
}

dwk_status dwk_dump_sources(const dwk_context *context, const dwk_dump_options *options,
                            dwk_sink sink, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    char buffer[4096];
    dwki_dumper dumper;
    dwki_dump_begin(&dumper, context, options, sink, buffer, sizeof buffer);
    dwki_file_names names = {.arena = {.memory = dwki_context_memory(context)}};
    dwk_error problem;
    if (!read_tables_of_units(&dumper, &names))
        dwki_dump_check(&dumper, read_all_tables(&dumper, &names, &problem), &problem);
    dwki_dump_check(&dumper, print_sorted(&dumper, &names, &problem), &problem);
    dwki_file_names_clear(&names);
    return dwki_dump_finish(&dumper, DWK_OK, error);
}
