/* Goes through the units of a build, in whichever files they are. */
#include "diff/inventory.h"

#include "query/types/types_internal.h"
#include "sections/context/live.h"

#include <dwarf/highlevel/open.h>

bool dwki_inventory_check(dwki_inventory *build, dwk_status status)
{
    if (status < 0 && !build->unit_had_problem && build->options->skipped &&
        !dwki_inventory_failed(build))
        build->options->skipped(build->options->user, &build->error);
    build->unit_had_problem |= status < 0;
    return status == DWK_OK;
}

uint32_t dwki_inventory_add(dwki_inventory *build, dwki_item_kind kind, uint64_t identity,
                            const dwki_item *item)
{
    dwki_item_list *list = &build->lists[kind];
    if (DWKI_RESERVE(build->memory, &list->all, 1, NULL) != DWK_OK)
        return 0;
    size_t number = dwki_key_number(&build->work, &list->keys, identity);
    if (number > list->all.count)
        list->all.items[list->all.count++] = *item;
    return (uint32_t)number;
}

uint64_t *dwki_word_for(dwki_inventory *build, dwki_word_map *map, uint64_t key)
{
    if (DWKI_RESERVE(build->memory, &map->words, 1, NULL) != DWK_OK)
        return NULL;
    size_t number = dwki_key_number(&build->work, &map->keys, dwki_hash_mix(0, key));
    if (number > map->words.count)
        map->words.items[map->words.count++] = (dwki_keyed_word){key, 0};
    return number ? &map->words.items[number - 1].word : NULL;
}

static void clear_map(dwki_inventory *build, dwki_word_map *map)
{
    dwki_release(build->memory, map->keys.slots);
    dwki_release(build->memory, map->words.items);
    *map = (dwki_word_map){0};
}

static bool is_first_visit(dwki_inventory *build, const void *file_or_unit)
{
    uint64_t *visits = dwki_word_for(build, &build->seen, (uintptr_t)file_or_unit);
    return visits && ++*visits == 1;
}

void dwki_inventory_import(dwki_inventory *build, const dwk_unit *unit)
{
    if (is_first_visit(build, unit))
        (void)DWKI_PUSH(build->memory, &build->imported, NULL, unit);
}

bool dwki_inventory_keeps(const dwki_inventory *build, const dwk_unit *unit, uint64_t address)
{
    const dwk_context *holder = dwki_unit_program(unit);
    return holder == build->context ||
           dwk_context_unmap_address(build->context, holder, address, &address, NULL) == DWK_OK;
}

static void add_section_sizes(dwki_inventory *build, const dwk_context *file)
{
    for (dwk_section_id id = DWK_SECTION_INFO; id < DWKI_COUNT(build->section_sizes); id++) {
        if (id == DWK_SECTION_EH_FRAME || id == DWK_SECTION_EH_FRAME_HDR ||
            id == DWK_SECTION_GCC_EXCEPT_TABLE)
            continue;
        const dwk_section *section;
        build->unit_had_problem = false;
        for (uint32_t i = 0;
             dwki_inventory_check(build, dwk_context_section(file, id, i, &section, &build->error));
             i++) {
            build->section_sizes[id] += section->bytes.size;
            if (section->problem)
                dwki_inventory_check(build, dwki_fail_again(&build->error, section->problem));
        }
    }
}

static bool is_type_unit(const dwk_unit *unit)
{
    uint8_t type = dwk_unit_get_info(unit)->type;
    return type == DWK_UT_type || type == DWK_UT_split_type;
}

static const char *path_in_root(dwki_inventory *build, const dwk_die *root, uint32_t name)
{
    dwk_attr attr;
    const char *path;
    if (!dwki_inventory_check(build, dwk_die_attr_inherited(root, name, &attr, &build->error)) ||
        !dwki_inventory_check(build, dwk_attr_string(&attr, &path, &build->error)))
        return NULL;
    build->paths_digest += dwki_key_mix_text(&build->work, 0, path);
    return path;
}

/* A unit's size leaves out its root, which may hold paths. */
static void add_unit(dwki_inventory *build, const dwk_unit *unit)
{
    dwk_die root, child;
    if (!dwki_inventory_check(build, dwk_unit_root(unit, &root, &build->error)) ||
        root.tag != DWK_TAG_compile_unit)
        return;
    const char *directory = path_in_root(build, &root, DWK_AT_comp_dir);
    const char *name = path_in_root(build, &root, DWK_AT_name);
    path_in_root(build, &root, DWK_AT_dwo_name);
    path_in_root(build, &root, DWK_AT_GNU_dwo_name);
    dwki_item item = {.file = name ? dwki_file_by_path(build, directory, name) : 0};
    uint32_t number = dwki_inventory_add(build, DWKI_ITEM_UNIT, dwki_hash_mix(0, item.file), &item);
    if (number && dwki_inventory_check(build, dwk_die_child(&root, &child, &build->error)))
        dwki_item_at(build, DWKI_ITEM_UNIT, number)->size +=
            dwk_unit_get_info(unit)->end_offset - child.offset;
}

static void read_file(dwki_inventory *build, const dwk_context *file, bool is_split_file);

static void read_unit(dwki_inventory *build, const dwk_unit *unit)
{
    const dwk_unit *full;
    if (!dwki_inventory_check(build, dwk_unit_split(unit, &full, &build->error)))
        full = unit;
    if (!dwki_is_copy_of_unit(full) && (full == unit || is_first_visit(build, full))) {
        add_unit(build, full);
        dwki_inventory_read_dies(build, full);
    }
    if (!is_type_unit(unit))
        dwki_inventory_read_lines(build, unit);
    clear_map(build, &build->unit_memo);
    if (full != unit)
        read_file(build, dwk_unit_get_info(full)->context, true);
}

static void read_file(dwki_inventory *build, const dwk_context *file, bool is_split_file)
{
    if (!is_first_visit(build, file))
        return;
    add_section_sizes(build, file);
    const dwk_unit *unit;
    dwk_unit_iter units = dwk_unit_begin(file);
    for (dwk_status status; !dwki_inventory_failed(build) &&
                            (status = dwk_unit_next(&units, &unit, &build->error)) != DWK_END;) {
        build->unit_had_problem = false;
        /* A split unit is read through its skeleton, which has its addresses. None leads to a type
         * unit. */
        if (dwki_inventory_check(build, status) &&
            (is_type_unit(unit) || !(is_split_file || dwk_unit_get_info(unit)->is_split)))
            read_unit(build, unit);
    }
}

static void read_files(dwki_inventory *build)
{
    if (!dwki_context_is_moved(build->context))
        read_file(build, build->context, false);
    dwk_status status = DWK_OK;
    for (size_t i = 0; status != DWK_END && !dwki_inventory_failed(build); i++) {
        const dwk_context *object;
        build->unit_had_problem = false;
        status = dwk_context_mapped_object_by_index(build->context, i, &object, &build->error);
        if (dwki_inventory_check(build, status))
            read_file(build, object, false);
    }
    for (size_t i = 0; i < build->imported.count && !dwki_inventory_failed(build); i++) {
        build->unit_had_problem = false;
        dwki_inventory_read_dies(build, build->imported.items[i]);
        clear_map(build, &build->unit_memo);
    }
}

static dwk_status refuse(const dwki_inventory *build, const char *why, dwk_error *error)
{
    return dwki_fail_again(error, &(dwk_error){.status = DWK_E_MISSING,
                                               .what = why,
                                               .file = dwk_context_name(build->context)});
}

dwki_inventory dwki_inventory_begin(const dwk_context *context, const dwk_diff_options *options)
{
    dwki_memory *memory = dwki_context_memory(context);
    return (dwki_inventory){.context = context,
                            .options = options,
                            .memory = memory,
                            .watch = dwki_context_watch(context),
                            .work = dwki_output_limit_begin(context, 0, (dwk_sink){0}),
                            .arena = {.memory = memory}};
}

dwk_status dwki_inventory_take(dwki_inventory *build, dwk_error *error)
{
    build->text = dwki_arena_allocate(&build->arena, DWKI_DIFF_MAX_TEXT, 1, error);
    if (!build->text)
        return DWK_E_NO_MEMORY;
    read_files(build);
    dwki_inventory_locate_statics(build);
    if (dwki_inventory_failed(build))
        return DWK_E_LIMIT;
    if (build->section_sizes[DWK_SECTION_INFO] == 0 && build->section_sizes[DWK_SECTION_INFO_DWO])
        return refuse(build, "a split file has no addresses or lines: name its program", error);

    size_t described = build->line_bits.words.count;
    for (dwki_item_kind kind = DWKI_ITEM_FUNCTION; kind < DWKI_ITEM_KINDS; kind++)
        described += dwki_item_count(build, kind);
    if (described > 0)
        return DWK_OK;
    const dwk_object *debug_file;
    dwk_status status = dwk_context_object(build->context)
                            ? dwk_context_debug_file(build->context, &debug_file, error)
                            : DWK_NOT_FOUND;
    return status < 0 ? status : refuse(build, "there is no debug information to compare", error);
}

dwk_status dwki_inventory_end(dwki_inventory *build, dwk_status status, dwk_error *error)
{
    for (dwki_item_kind kind = 0; kind < DWKI_ITEM_KINDS; kind++) {
        dwki_release(build->memory, build->lists[kind].keys.slots);
        dwki_release(build->memory, build->lists[kind].all.items);
    }
    clear_map(build, &build->line_bits);
    clear_map(build, &build->statics);
    clear_map(build, &build->seen);
    dwki_release(build->memory, (void *)build->imported.items);
    dwki_arena_release(&build->arena);
    if (build->work.was_reached) {
        dwk_error limit = dwki_output_limit_error(&build->work);
        limit.what =
            "past the limit on the names and lists that a comparison reads again and again";
        status = dwki_fail_again(error, &limit);
    }
    return dwki_watch_end(build->watch, status, error);
}
