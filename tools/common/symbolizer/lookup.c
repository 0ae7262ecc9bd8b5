#include "answer.h"

#include "common/text.h"

#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/statics.h>

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ALIASES = 32
};

answer_item *symbolizer_add_item(symbolizer_answer *answer)
{
    if (answer->count == answer->capacity) {
        answer->capacity = 2 * answer->capacity + 16;
        answer->items =
            tool_must_have(reallocarray(answer->items, answer->capacity, sizeof *answer->items));
    }
    answer_item *item = &answer->items[answer->count++];
    *item = (answer_item){0};
    return item;
}

static answer_number shown_address(const symbolizer_answer *answer, uint64_t address)
{
    return (answer_number){dwk_object_file_address(answer->module->object, address, NULL), true};
}

static const char *compilation_directory(const dwk_unit *unit)
{
    dwk_die root;
    dwk_attr attr;
    const char *directory;
    return unit && dwk_unit_root(unit, &root, NULL) == DWK_OK &&
                   dwk_die_attr_inherited(&root, DWK_AT_comp_dir, &attr, NULL) == DWK_OK &&
                   dwk_attr_string(&attr, &directory, NULL) == DWK_OK
               ? directory
               : "";
}

static const char *shown_path(symbolizer_paths style, const dwk_unit *unit, const char *path)
{
    if (!path || style == PATHS_WHOLE)
        return path;
    if (style == PATHS_BASE)
        return basename(path);
    const char *directory = compilation_directory(unit);
    size_t size = strlen(directory);
    bool is_inside = size > 0 && strncmp(path, directory, size) == 0 &&
                     (path[size] == '/' || directory[size - 1] == '/');
    return is_inside ? path + size + (path[size] == '/') : path;
}

/* Takes the last row with a line that comes before the address in its sequence. */
static void skip_line_zero(answer_item *frame, uint64_t address)
{
    dwk_line_table table;
    if (!frame->unit || dwk_unit_line_table(frame->unit, &table, NULL) != DWK_OK)
        return;
    dwk_line_iter iter = dwk_line_begin(&table);
    dwk_line_row row, last = {0};
    while (dwk_line_next(&iter, &row, NULL) == DWK_OK && (row.address <= address || !last.line)) {
        if (row.flags & DWK_LINE_END_SEQUENCE)
            last.line = 0;
        else if (row.line != 0 && row.address <= address)
            last = row;
    }
    frame->is_approximate =
        last.line != 0 &&
        dwk_unit_file_path(frame->unit, last.file, &frame->position.file, NULL) == DWK_OK;
    if (frame->is_approximate)
        frame->position = (dwk_source_position){frame->position.file, last.line, last.column,
                                                .discriminator = last.discriminator};
}

/* An assembler gives each alias of a function a DIE, and LLVM takes the last, as with the C
 * library's `clone3` in every report from a thread. */
static void take_last_alias(dwk_source_frame *frame, uint64_t address)
{
    uint32_t language;
    if (!frame->die.unit || dwk_unit_language(frame->die.unit, &language, NULL) != DWK_OK ||
        language != DWK_LNAME_Assembly)
        return;
    dwk_die next = frame->die;
    for (int i = 0; i < MOST_ALIASES && dwk_die_sibling(&next, &next, NULL) == DWK_OK; i++) {
        if (next.tag == DWK_TAG_subprogram && dwk_die_covers(&next, address, NULL) == DWK_OK &&
            dwk_die_name(&next, &frame->function, NULL) == DWK_OK)
            frame->linkage_name = NULL;
    }
}

static void add_frame(symbolizer_answer *answer, const dwk_source_frame *frame)
{
    const symbolizer_options *options = answer->options;
    answer_item *item = symbolizer_add_item(answer);
    item->position = frame->position;
    item->unit = frame->die.unit;
    if (options->names == NAMES_LINKAGE)
        item->function = frame->linkage_name ? frame->linkage_name : frame->function;
    else if (options->names == NAMES_SHORT && !(frame->flags & DWK_SOURCE_FROM_SYMBOL))
        item->function = frame->function;
    if (!frame->die.unit || !(options->verbose || options->style == STYLE_JSON))
        return;
    (void)dwk_die_declared_at(&frame->die, &item->declared, NULL);
    dwk_attr attr;
    uint64_t start;
    if (dwk_die_attr(&frame->die, DWK_AT_low_pc, &attr, NULL) == DWK_OK &&
        dwk_attr_address(&attr, &start, NULL) == DWK_OK)
        item->start = shown_address(answer, start);
}

/* The symbol tells a function from its clones and parts, so it names the outermost frame. */
static void name_by_symbol(symbolizer_answer *answer, answer_item *frame, uint64_t address)
{
    const listed_symbol *found = answer->options->names == NAMES_LINKAGE
                                     ? symbolizer_symbol_at(&answer->module->symbols, address)
                                     : NULL;
    if (!found)
        return;
    frame->function = found->name;
    frame->start = shown_address(answer, found->address);
    if (!frame->position.file)
        frame->position.file = found->file;
}

static void refine_innermost(symbolizer_answer *answer, answer_item *frame, uint64_t address)
{
    const symbolizer_options *options = answer->options;
    bool skips = options->skip_line_zero && frame->position.file && frame->position.line == 0;
    dwk_address_scopes scopes;
    if ((skips || options->paths == PATHS_RELATIVE || options->context_lines > 0) &&
        dwk_address_scopes_find(answer->module->context, address, &scopes, NULL) == DWK_OK) {
        frame->unit = scopes.unit;
        if (skips)
            skip_line_zero(frame, scopes.address);
    }
}

/* With one frame, GNU's style names the inlined function, and LLVM's the one that holds the code.
 */
static void add_frames(symbolizer_answer *answer, uint64_t address, bool inlines)
{
    size_t first = answer->count;
    bool is_outermost = true;
    dwk_source_frame_iter iter = dwk_source_frame_begin(answer->module->context, address);
    dwk_source_frame frame;
    dwk_error error;
    for (dwk_status status; (inlines || answer->count == first) &&
                            (status = dwk_source_frame_next(&iter, &frame, &error)) != DWK_END;) {
        if (!symbolizer_check(answer->module, status, &error))
            continue;
        if (!(frame.flags & DWK_SOURCE_INLINED) &&
            !symbolizer_symbol_at(&answer->module->symbols, address))
            take_last_alias(&frame, address);
        add_frame(answer, &frame);
        is_outermost = !(frame.flags & DWK_SOURCE_INLINED);
    }
    if (answer->count == first)
        symbolizer_add_item(answer);
    refine_innermost(answer, &answer->items[first], address);
    if (is_outermost || answer->options->style != STYLE_GNU)
        name_by_symbol(answer, &answer->items[answer->count - 1], address);
}

/* Every symbol of that name answers, if it has a place in the source. */
static void add_frames_of_symbol(symbolizer_answer *answer, const symbolizer_request *request)
{
    const symbol_list *symbols = &answer->module->symbols;
    for (const listed_symbol *s = symbols->items; s < symbols->items + symbols->count; s++) {
        if (strcmp(s->name, request->symbol) != 0)
            continue;
        bool is_inside = request->address < s->end - s->address;
        if (is_inside)
            add_frames(answer, s->address + request->address, false);
        answer->count -= is_inside && !answer->items[answer->count - 1].position.file;
    }
}

static void add_variable(symbolizer_answer *answer, uint64_t address)
{
    symbolizer_module *module = answer->module;
    answer_item *item = symbolizer_add_item(answer);
    const listed_symbol *found = symbolizer_symbol_at(&module->symbols, address);
    dwk_symbol_match other;
    if (found) {
        item->variable = found->name;
        item->start = shown_address(answer, found->address);
        item->size.value = found->symbol->size;
        item->position.file = found->file;
    } else if (dwk_context_symbol_at(module->context, address, &other, NULL) == DWK_OK) {
        item->variable = other.name;
        item->start = shown_address(answer, other.address);
        item->size.value = other.size;
    }
    dwk_die variable;
    uint64_t start;
    dwk_source_position declared;
    dwk_error error;
    if (symbolizer_check(
            module, dwk_address_variable_find(module->context, address, &variable, &start, &error),
            &error) &&
        dwk_die_declared_at(&variable, &declared, NULL) == DWK_OK && declared.line != 0)
        item->position = declared;
}

/* How well a section of an unlinked object fits an offset, or 0. Code is wanted for code, and a
 * symbol for data. A label with no size may lie at the very end of its section. */
static unsigned fit_of(const symbolizer_module *module, const dwk_object_section *section,
                       uint64_t offset, bool wants_code)
{
    if (!(section->flags & DWK_OBJECT_SECTION_ALLOCATED))
        return 0;
    const listed_symbol *found = symbolizer_symbol_at(&module->symbols, section->address + offset);
    unsigned is_named = found && found->symbol->section == section->index;
    unsigned is_wanted = (bool)(section->flags & DWK_OBJECT_SECTION_CODE) == wants_code;
    if (offset >= section->size)
        return is_named;
    return 2 + (wants_code ? 2 * is_wanted : 2 * is_named + is_wanted);
}

/* An offset that no section has may still be an address with no relocation. */
static uint64_t place_offset(const symbolizer_module *module, uint64_t offset, bool wants_code)
{
    const dwk_object *object = module->object;
    uint64_t base = 0;
    unsigned best = 0;
    size_t count =
        dwk_object_get_info(object)->made_up_addresses ? dwk_object_section_count(object) : 0;
    for (size_t i = 0; i < count; i++) {
        const dwk_object_section *section = dwk_object_section_by_index(object, i);
        unsigned fit = fit_of(module, section, offset, wants_code);
        base = fit > best ? section->address : base;
        best = fit > best ? fit : best;
    }
    return base + offset;
}

static void look_up_address(symbolizer_answer *answer, const symbolizer_request *request)
{
    const symbolizer_options *options = answer->options;
    const symbolizer_module *module = answer->module;
    uint64_t address = request->address - options->adjust_vma +
                       (options->relative_address ? module->image_base : 0);
    address = place_offset(module, address, request->kind != REQUEST_DATA);
    if (request->kind == REQUEST_CODE)
        add_frames(answer, address, options->inlines);
    else if (request->kind == REQUEST_DATA)
        add_variable(answer, address);
    else
        symbolizer_list_locals(answer, address);
}

void symbolizer_look_up(symbolizer_answer *answer, const symbolizer_request *request)
{
    answer->count = 0;
    bool is_open = answer->module && answer->module->context;
    if (is_open && !request->symbol)
        look_up_address(answer, request);
    else if (is_open && request->kind == REQUEST_CODE)
        add_frames_of_symbol(answer, request);
    if (answer->count == 0 && request->kind != REQUEST_FRAME &&
        !(request->symbol && request->kind == REQUEST_CODE))
        symbolizer_add_item(answer);
    symbolizer_paths style = request->kind == REQUEST_CODE ? answer->options->paths : PATHS_WHOLE;
    for (size_t i = 0; i < answer->count; i++) {
        answer_item *item = &answer->items[i];
        item->path = item->position.file;
        item->position.file = shown_path(style, item->unit, item->path);
        item->declared.file = shown_path(style, item->unit, item->declared.file);
    }
}
