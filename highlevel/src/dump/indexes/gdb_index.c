#include "dump/dumper.h"

#include <dwarf/highlevel/gdb_index.h>

static void put_hex(dwki_text *text, const char *label, uint64_t value)
{
    dwki_put(text, label);
    dwki_put_hex(text, value, 0);
}

static void put_number(dwki_text *text, const char *label, uint64_t value)
{
    dwki_put(text, label);
    dwki_put_unsigned(text, value);
}

static void put_table_title(dwki_text *text, const char *title, uint32_t offset, uint32_t count)
{
    put_hex(text, title, offset);
    put_number(text, ", has ", count);
    DWKI_PUT(text, " entries:\n");
}

static void print_units(dwki_text *text, const dwk_gdb_index *index)
{
    dwk_gdb_unit unit;
    put_table_title(text, "\n  CU list offset = ", index->units_offset, index->unit_count);
    for (uint32_t i = 0; i < index->unit_count && dwk_gdb_index_unit(index, i, &unit); i++) {
        put_number(text, "    ", i);
        put_hex(text, ": Offset = ", unit.offset);
        put_hex(text, ", Length = ", unit.size);
        dwki_put_char(text, '\n');
    }
    put_table_title(text, "\n  Types CU list offset = ", index->type_units_offset,
                    index->type_unit_count);
    for (uint32_t i = 0; dwk_gdb_index_unit(index, index->unit_count + i, &unit); i++) {
        put_number(text, "    ", i);
        DWKI_PUT(text, ": offset = ");
        dwki_put_hex(text, unit.offset, 8);
        DWKI_PUT(text, ", type_offset = ");
        dwki_put_hex(text, unit.type_offset, 8);
        DWKI_PUT(text, ", type_signature = ");
        dwki_put_hex(text, unit.signature, 16);
        dwki_put_char(text, '\n');
    }
}

static void print_addresses(dwki_text *text, const dwk_gdb_index *index)
{
    put_table_title(text, "\n  Address area offset = ", index->addresses_offset,
                    index->address_count);
    dwk_range range;
    uint32_t unit;
    for (uint32_t i = 0; dwk_gdb_index_address(index, i, &range, &unit); i++) {
        put_hex(text, "    Low/High address = [", range.begin);
        put_hex(text, ", ", range.end);
        put_hex(text, ") (Size: ", range.end - range.begin);
        put_number(text, "), CU id = ", unit);
        dwki_put_char(text, '\n');
    }
}

/* A list of uses, which symbols may share, and one slot that has it. */
typedef struct use_list {
    uint64_t offset;
    uint32_t slot;
} use_list;

static int compare_lists(const void *left, const void *right)
{
    return dwki_compare_u64(((const use_list *)left)->offset, ((const use_list *)right)->offset);
}

static dwk_status collect_lists(dwki_memory *memory, const dwk_gdb_index *index, use_list *lists,
                                size_t *count, dwk_error *error)
{
    size_t total = 0;
    for (uint32_t slot = 0; slot < index->slot_count; slot++) {
        dwk_gdb_symbol symbol;
        if (dwk_gdb_index_slot(index, slot, &symbol, NULL) == DWK_OK)
            lists[total++] = (use_list){symbol.uses_offset, slot};
    }
    DWKI_TRY(dwki_sort(memory, lists, total, sizeof *lists, compare_lists, error));
    *count = 0;
    for (size_t i = 0; i < total; i++) {
        if (i == 0 || lists[i].offset != lists[*count - 1].offset)
            lists[(*count)++] = lists[i];
    }
    return DWK_OK;
}

static dwk_status print_symbols(dwki_dumper *dumper, const dwk_gdb_index *index,
                                const use_list *lists, size_t count, dwk_error *error)
{
    dwki_text *text = &dumper->text;
    dwk_gdb_symbol symbol;
    put_hex(text, "\n  Symbol table offset = ", index->slots_offset);
    put_number(text, ", size = ", index->slot_count);
    DWKI_PUT(text, ", filled slots:\n");
    for (uint32_t slot = 0; slot < index->slot_count && !text->failed; slot++) {
        if (!dwki_dump_check(dumper, dwk_gdb_index_slot(index, slot, &symbol, error), error))
            continue;
        put_number(text, "    ", slot);
        put_hex(text, ": Name offset = ", symbol.name_offset);
        put_hex(text, ", CU vector offset = ", symbol.uses_offset);
        DWKI_PUT(text, "\n      String name: ");
        dwki_put_untrusted(text, symbol.name);
        size_t rank = dwki_count_up_to(lists, count, sizeof *lists, offsetof(use_list, offset),
                                       symbol.uses_offset);
        put_number(text, ", CU vector index: ", rank - 1);
        dwki_put_char(text, '\n');
    }

    put_hex(text, "\n  Constant pool offset = ", index->pool_offset);
    put_number(text, ", has ", count);
    DWKI_PUT(text, " CU vectors:\n");
    for (size_t i = 0; i < count && !text->failed; i++) {
        DWKI_TRY(dwk_gdb_index_slot(index, lists[i].slot, &symbol, error));
        if (i + 1 < count &&
            lists[i].offset + 4 * (uint64_t)symbol.use_count >= lists[i + 1].offset)
            return dwki_section_fail(index->section, DWK_E_MALFORMED, "lists of units overlap",
                                     index->pool_offset + lists[i].offset, symbol.use_count, error);
        put_number(text, "    ", i);
        put_hex(text, "(", symbol.uses_offset);
        DWKI_PUT(text, "): ");
        dwk_gdb_use use;
        for (uint32_t u = 0; dwk_gdb_symbol_use(index, &symbol, u, &use); u++) {
            dwki_put_hex(text, use.raw, 0);
            dwki_put_char(text, ' ');
        }
        dwki_put_char(text, '\n');
    }
    return DWK_OK;
}

dwk_status dwki_print_gdb_index(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    dwk_gdb_index index;
    DWKI_TRY(dwk_gdb_index_read(section, &index, error));
    put_number(&dumper->text, "  Version = ", index.version);
    dwki_put_char(&dumper->text, '\n');
    print_units(&dumper->text, &index);
    print_addresses(&dumper->text, &index);

    dwki_memory *memory = dwki_context_memory(dumper->context);
    use_list *lists = dwki_allocate_raw(memory, index.slot_count + 1, sizeof *lists, error);
    size_t count;
    dwk_status status =
        lists ? collect_lists(memory, &index, lists, &count, error) : DWK_E_NO_MEMORY;
    if (status == DWK_OK)
        status = print_symbols(dumper, &index, lists, count, error);
    dwki_release(memory, lists);
    return status;
}
