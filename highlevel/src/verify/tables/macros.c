/* `.debug_macro`, `.debug_macinfo` and their `.dwo` forms. */
#include "verify/tables/tables.h"

#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/macro.h>
#include <dwki/ascii.h>

enum {
    KNOWN_FLAGS = 7
};

typedef struct list_node {
    uint64_t offset;
    size_t first_import;
    size_t next_import; /* while searching for cycles */
    size_t importer;    /* the same */
    enum {
        UNSEEN,
        OPEN,
        CLOSED
    } state;
    bool files_checked;
} list_node;

typedef struct import_edge {
    uint64_t offset; /* of the entry */
    uint64_t target;
} import_edge;

typedef struct macro_check {
    dwki_verifier *v;
    const dwk_section *section;
    DWKI_ARRAY(list_node) lists;
    DWKI_ARRAY(import_edge) imports; /* within the section, list by list */
    uint64_t read_end;               /* the lists before this offset are known */
} macro_check;

static bool is_name_char(char c)
{
    return (unsigned char)c >= 0x80 || c == '$' || c == '\\' || dwki_is_word(c);
}

static bool is_well_formed(const char *text, bool defines)
{
    const char *c = text;
    while (is_name_char(*c))
        c++;
    if (c == text || dwki_is_digit(text[0]))
        return false;
    if (defines && *c == '(') {
        for (c++; is_name_char(*c) || *c == ',' || *c == '.' || *c == ' ';)
            c++;
        if (*c++ != ')')
            return false;
    }
    return *c == '\0' || (*c == ' ' && (defines || c[1] == '\0'));
}

/* A companion file that is absent is reported elsewhere. */
static void report_failure(macro_check *c, dwki_check check, const dwk_macro *macro,
                           const dwk_error *error)
{
    bool needs_supplement =
        macro->opcode >= DWK_MACRO_define_sup && macro->opcode <= DWK_MACRO_import_sup;
    if (error->status == DWK_E_NO_MEMORY)
        dwki_verify_out_of_memory(c->v);
    else if (error->status != DWK_E_MISSING || !needs_supplement)
        dwki_report(c->v, check, c->section, macro->offset, "operand " DWKI_HEX ": %s",
                    macro->operand, error->what);
}

static void check_text(macro_check *c, const dwk_macro_list *list, const dwk_macro *macro)
{
    const char *text;
    dwk_error error;
    if (dwk_macro_text(list, macro, &text, &error) != DWK_OK)
        report_failure(c, DWKI_CHECK_MACRO_STRING, macro, &error);
    else if (!is_well_formed(text, macro->kind == DWK_MACRO_KIND_DEFINE))
        dwki_report(c->v, DWKI_CHECK_MACRO_SYNTAX, c->section, macro->offset,
                    "\"%s\" cannot be a macro", text);
}

static void check_import(macro_check *c, const dwk_macro_list *list, const dwk_macro *macro)
{
    dwk_macro_list target;
    dwk_error error;
    dwk_status status = dwk_macro_import(list, macro, &target, &error);
    if (status == DWK_NOT_FOUND)
        dwki_report(c->v, DWKI_CHECK_MACRO_IMPORT_LOST, c->section, macro->offset,
                    "import has no target");
    else if (status != DWK_OK)
        report_failure(c, DWKI_CHECK_MACRO_TARGET, macro, &error);
    else if (target.section == c->section)
        dwki_tables_ok(c->v, DWKI_PUSH(c->v->memory, &c->imports, NULL,
                                       (import_edge){macro->offset, target.offset}));
}

static dwk_status check_list(macro_check *c, dwk_macro_list *list, dwk_error *error)
{
    if (list->flags & ~KNOWN_FLAGS)
        return dwki_section_fail(c->section, DWK_E_MALFORMED, "header has reserved flags",
                                 list->offset, list->flags, error);
    DWKI_TRY(DWKI_PUSH(c->v->memory, &c->lists, error,
                       (list_node){.offset = list->offset, .first_import = c->imports.count}));
    uint64_t depth = 0;
    dwk_macro macro;
    dwk_status status;
    while ((status = dwk_macro_next(list, &macro, error)) == DWK_OK && !c->v->stopped) {
        switch (macro.kind) {
        case DWK_MACRO_KIND_DEFINE:
        case DWK_MACRO_KIND_UNDEF: check_text(c, list, &macro); break;
        case DWK_MACRO_KIND_IMPORT: check_import(c, list, &macro); break;
        case DWK_MACRO_KIND_START_FILE: depth++; break;
        case DWK_MACRO_KIND_END_FILE:
            if (depth == 0)
                dwki_report(c->v, DWKI_CHECK_MACRO_NESTING, c->section, macro.offset,
                            "a file ends that did not start");
            depth -= depth > 0;
            break;
        }
    }
    if (status == DWK_END && depth > 0)
        dwki_report(c->v, DWKI_CHECK_MACRO_NESTING, c->section, macro.offset,
                    "the list ends inside " DWKI_DEC " of its files", depth);
    return status == DWK_END ? DWK_OK : status;
}

/* The list that starts at `target`. If there can be none, `section` and `offset` get the blame. */
static list_node *list_at(macro_check *c, uint64_t target, const dwk_section *section,
                          uint64_t offset)
{
    size_t before = dwki_count_up_to(c->lists.items, c->lists.count, sizeof(list_node),
                                     offsetof(list_node, offset), target);
    if (before > 0 && c->lists.items[before - 1].offset == target)
        return &c->lists.items[before - 1];
    if (target < c->read_end)
        dwki_report(c->v, DWKI_CHECK_MACRO_TARGET, section, offset,
                    "no list of macros starts at " DWKI_HEX, target);
    return NULL;
}

/* A depth-first search, with the path kept in the nodes. */
static void check_imports_from(macro_check *c, size_t root)
{
    list_node *lists = c->lists.items;
    lists[root].importer = SIZE_MAX;
    for (size_t at = root; at != SIZE_MAX;) {
        list_node *list = &lists[at];
        if (list->state == UNSEEN) {
            list->state = OPEN;
            list->next_import = list->first_import;
        }
        size_t end = at + 1 < c->lists.count ? list[1].first_import : c->imports.count;
        if (list->next_import == end) {
            list->state = CLOSED;
            at = list->importer;
            continue;
        }
        import_edge edge = c->imports.items[list->next_import++];
        list_node *target = list_at(c, edge.target, c->section, edge.offset);
        if (target && target->state == OPEN)
            dwki_report(c->v, DWKI_CHECK_MACRO_CYCLE, c->section, edge.offset,
                        "the list at " DWKI_HEX " imports itself", edge.target);
        if (target && target->state == UNSEEN) {
            target->importer = at;
            at = (size_t)(target - lists);
        }
    }
}

/* A split unit's files are numbered by `.debug_line.dwo`, which producers fill unevenly. */
static void check_files(macro_check *c, dwk_macro_list *list)
{
    dwk_line_table table;
    if (dwk_unit_get_info(list->unit)->is_split ||
        dwk_unit_line_table(list->unit, &table, NULL) != DWK_OK)
        return;
    if (list->has_line_offset && list->line_offset != table.offset)
        dwki_report(c->v, DWKI_CHECK_MACRO_FILE, c->section, list->offset,
                    "the list's line table is at " DWKI_HEX ", and its unit's at " DWKI_HEX,
                    list->line_offset, table.offset);
    dwk_line_entry_iter files = dwk_line_files_begin(&table);
    dwk_line_entry file;
    uint64_t end = table.encoding.version < 5;
    dwk_status status;
    while ((status = dwk_line_entry_next(&files, &file, NULL)) == DWK_OK)
        end = file.index + 1;
    dwk_macro macro;
    while (status == DWK_END && dwk_macro_next(list, &macro, NULL) == DWK_OK) {
        if (macro.kind == DWK_MACRO_KIND_START_FILE && macro.operand >= end)
            dwki_report(c->v, DWKI_CHECK_MACRO_FILE, c->section, macro.offset,
                        "file " DWKI_DEC " is not in the line table", macro.operand);
    }
}

/* The root's own attribute, since a skeleton's macros are checked with its split file. */
static bool has_macros(const dwk_unit *unit)
{
    dwk_die root;
    return unit && dwk_unit_root(unit, &root, NULL) == DWK_OK &&
           (dwk_die_has_attr(&root, DWK_AT_macros) || dwk_die_has_attr(&root, DWK_AT_GNU_macros) ||
            dwk_die_has_attr(&root, DWK_AT_macro_info));
}

static void check_section(macro_check *c)
{
    dwki_verifier *v = c->v;
    dwk_macro_list list = {0};
    while (c->read_end < c->section->bytes.size && !v->stopped) {
        dwk_error error;
        if (dwk_macro_list_read(v->context, c->section, c->read_end, &list, &error) != DWK_OK ||
            check_list(c, &list, &error) != DWK_OK) {
            dwki_report_error(v, DWKI_CHECK_MACRO_MALFORMED, c->section, c->read_end, &error);
            break;
        }
        c->read_end = list.end_offset;
    }
    for (size_t i = 0; i < c->lists.count; i++) {
        if (c->lists.items[i].state == UNSEEN)
            check_imports_from(c, i);
    }
}

/* Units' own lists are in the first section of their kind: the others hold only imported ones. */
static void check_units(dwki_verifier *v, macro_check *checks, size_t check_count)
{
    size_t count = dwki_tables_unit_count(v);
    for (size_t i = 0; i < count && !v->stopped; i++) {
        const dwk_unit *unit = dwki_tables_unit(v, i);
        if (!has_macros(unit))
            continue;
        const dwk_unit_info *info = dwk_unit_get_info(unit);
        v->unit = unit;
        v->die_offset = info->root_offset;
        dwk_macro_list list;
        dwk_error error;
        dwk_status status = dwk_unit_macros(unit, &list, &error);
        /* A section that is absent is reported with the attribute. */
        if (status < 0 && status != DWK_E_MISSING)
            dwki_report(v, DWKI_CHECK_MACRO_TARGET, info->section, info->root_offset,
                        "the unit's macros cannot be read: %s", error.what);
        for (macro_check *c = checks; status == DWK_OK && c < checks + check_count; c++) {
            list_node *node = c->section == list.section
                                  ? list_at(c, list.offset, info->section, info->root_offset)
                                  : NULL;
            if (node && !node->files_checked) {
                node->files_checked = true;
                check_files(c, &list);
            }
        }
    }
}

static void release(macro_check *c)
{
    dwki_release(c->v->memory, c->lists.items);
    dwki_release(c->v->memory, c->imports.items);
}

void dwki_verify_macros(dwki_verifier *v)
{
    static const dwk_section_id ids[] = {DWK_SECTION_MACRO, DWK_SECTION_MACINFO,
                                         DWK_SECTION_MACRO_DWO, DWK_SECTION_MACINFO_DWO};
    macro_check firsts[DWKI_COUNT(ids)];
    size_t count = 0;
    for (size_t i = 0; i < DWKI_COUNT(ids); i++) {
        for (uint32_t instance = 0;; instance++) {
            macro_check c = {.v = v, .section = dwki_verify_section(v, ids[i], instance)};
            if (!c.section)
                break;
            check_section(&c);
            if (instance == 0)
                firsts[count++] = c;
            else
                release(&c);
        }
    }
    check_units(v, firsts, count);
    for (size_t i = 0; i < count; i++)
        release(&firsts[i]);
}
