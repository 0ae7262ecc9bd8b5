/* Checks of one line table: its header, its files and its program (DWARF 5, 6.2). */
#include "verify/line/line_scan.h"

#include "verify/info/constant_names.h"
#include "verify/tables/strings.h"

#include "sections/line/line_internal.h"

#include <string.h>

typedef struct file_name {
    const char *path;
    uint64_t directory;
    uint64_t index;
    uint64_t offset;
} file_name;

/* The sequence that the program is in. Each kind of finding is made once in it. */
typedef struct sequence {
    uint64_t offset;
    bool has_rows;
    bool dropped;
    bool faulted;
    uint64_t begin;
    uint64_t last_address;
} sequence;

typedef struct scanner {
    const dwki_line_scan *scan;
    dwki_verifier *v;
    const dwk_line_table *table;
    dwki_line_facts *facts;
    sequence sequence;
    dwk_range unit_range; /* the one that held the last row */
    dwki_range_array covered;
    DWKI_ARRAY(uint64_t) sequence_offsets;
    DWKI_ARRAY(file_name) files;
} scanner;

#define REPORT(c, check, offset, ...)                                                              \
    ((c)->scan->quiet                                                                              \
         ? (void)0                                                                                 \
         : dwki_report((c)->v, DWKI_CHECK_##check, (c)->table->section, offset, __VA_ARGS__))

static void report_error(scanner *c, dwki_check check, const dwk_error *error)
{
    if (!c->scan->quiet || error->status == DWK_E_NO_MEMORY)
        dwki_report_error(c->v, check, c->table->section, c->table->offset, error);
}

static void check_parameters(scanner *c)
{
    static const uint8_t operand_counts[] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    const dwk_line_table *table = c->table;
    if (table->line_range == 0)
        REPORT(c, LINE_HEADER, table->offset, "the line range is 0");
    if (table->min_instruction_length == 0)
        REPORT(c, LINE_HEADER, table->offset, "the minimum instruction length is 0");
    if (table->segment_size != 0)
        REPORT(c, LINE_HEADER, table->offset, "the segment selector size is %u, not 0",
               table->segment_size);
    unsigned unit_size = table->unit ? dwk_unit_get_info(table->unit)->encoding.address_size : 0;
    if (unit_size != 0 && unit_size != table->encoding.address_size)
        REPORT(c, LINE_ADDRESS_SIZE, table->offset, "the address size is %u, and the unit's is %u",
               table->encoding.address_size, unit_size);

    /* Version 2 has nine standard opcodes, and leaves the others to vendors. */
    size_t known = table->encoding.version > 2 ? DWKI_COUNT(operand_counts) : 9;
    dwk_bytes stated = table->standard_opcode_lengths;
    for (size_t i = 0; i < stated.size && i < known; i++) {
        /* Some count only LEB128 operands, and so none for this one. */
        bool counts_none = i + 1 == DWK_LNS_fixed_advance_pc && stated.data[i] == 0;
        if (stated.data[i] != operand_counts[i] && !counts_none) {
            REPORT(c, LINE_OPCODE_LENGTH, table->offset, "%s is said to have %u operands, not %u",
                   dwk_constant_name(DWK_FAMILY_LNS, i + 1), stated.data[i], operand_counts[i]);
            return;
        }
    }
}

static void check_path(scanner *c, const dwk_line_entry *entry)
{
    if (!entry->path.text)
        REPORT(c, LINE_HEADER, entry->offset, "entry " DWKI_DEC " has no path", entry->index);
    else if (entry->path.form == DWK_FORM_string && !c->scan->quiet)
        dwki_check_text(c->v, c->table->section, entry->offset, entry->path.text);
}

static int compare_files(const void *left, const void *right)
{
    const file_name *a = left, *b = right;
    if (a->directory != b->directory || a->path == b->path)
        return dwki_compare_u64(a->directory, b->directory);
    return strcmp(a->path, b->path);
}

static dwk_status check_duplicate_files(scanner *c)
{
    file_name *files = c->files.items;
    DWKI_TRY(dwki_sort(c->v->memory, files, c->files.count, sizeof *files, compare_files, NULL));
    for (size_t i = 1; i < c->files.count; i++) {
        if (compare_files(&files[i - 1], &files[i]) == 0)
            REPORT(c, LINE_DUPLICATE_FILE, files[i].offset,
                   "files " DWKI_DEC " and " DWKI_DEC " are both \"%s\"", files[i - 1].index,
                   files[i].index, files[i].path);
    }
    return DWK_OK;
}

static dwk_status check_entries(scanner *c)
{
    const dwk_line_table *table = c->table;
    uint64_t first_index = table->encoding.version < 5;
    uint64_t end_directory = first_index;
    dwk_line_entry entry;
    dwk_error error;
    dwk_status status;
    dwk_line_entry_iter iter = dwk_line_directories_begin(table);
    for (; (status = dwk_line_entry_next(&iter, &entry, &error)) == DWK_OK; end_directory++)
        check_path(c, &entry);

    c->facts->first_file = c->facts->end_file = first_index;
    bool lists_files = !c->scan->quiet && dwki_verify_wants(c->v, DWKI_CHECK_LINE_DUPLICATE_FILE);
    iter = dwk_line_files_begin(table);
    while (status >= 0 && (status = dwk_line_entry_next(&iter, &entry, &error)) == DWK_OK) {
        c->facts->end_file++;
        check_path(c, &entry);
        if (entry.directory >= end_directory && (entry.flags & DWK_LINE_ENTRY_HAS_DIRECTORY))
            REPORT(c, LINE_DIRECTORY_INDEX, entry.offset,
                   "file " DWKI_DEC " is in directory " DWKI_DEC ", which the table lacks",
                   entry.index, entry.directory);
        /* File 0 is meant to be repeated. */
        if (lists_files && entry.index > 0 && entry.path.text)
            DWKI_TRY(DWKI_PUSH(
                c->v->memory, &c->files, NULL,
                (file_name){entry.path.text, entry.directory, entry.index, entry.offset}));
    }
    c->facts->files_known = status == DWK_END;
    if (status != DWK_END)
        report_error(c, DWKI_CHECK_LINE_HEADER, &error);
    else if (entry.offset != table->program_offset)
        REPORT(c, LINE_HEADER_LENGTH, entry.offset,
               "the files end at " DWKI_HEX ", and the program starts at " DWKI_HEX, entry.offset,
               table->program_offset);
    return check_duplicate_files(c);
}

static void check_extended(scanner *c, const dwk_line_op *op)
{
    if (op->length == 0) {
        REPORT(c, LINE_UNKNOWN_OPCODE, op->offset, "an extended instruction has no opcode");
    } else if (op->opcode == DWK_LNE_define_file) {
        c->facts->end_file++;
    } else if (op->opcode == 0 ||
               (op->opcode > DWK_LNE_set_discriminator && op->opcode < DWK_LNE_lo_user)) {
        REPORT(c, LINE_UNKNOWN_OPCODE, op->offset, "the extended opcode %#x is unknown",
               op->opcode);
    } else if (op->opcode == DWK_LNE_set_address &&
               op->operands.size != c->table->encoding.address_size) {
        REPORT(c, LINE_ADDRESS_SIZE, op->offset, "DW_LNE_set_address has %zu bytes, not %u",
               op->operands.size, c->table->encoding.address_size);
    } else if (op->opcode < DWK_LNE_lo_user && op->unused_size > 0) {
        REPORT(c, LINE_PROGRAM, op->offset, "%s has " DWKI_DEC " bytes more than its operands",
               dwk_constant_name(DWK_FAMILY_LNE, op->opcode), op->unused_size);
    }
}

/* A range's end counts as inside it, since GCC leaves rows there. */
static bool in_unit(scanner *c, uint64_t address)
{
    if (c->scan->unit_range_count == 0 ||
        (address >= c->unit_range.begin && address <= c->unit_range.end))
        return true;
    const dwki_owned_range *found = dwki_ranges_holding(
        c->scan->unit_ranges, c->scan->unit_range_count,
        dwki_without_mode_bits(c->table->context, (dwk_range){address, address}));
    if (found)
        c->unit_range = found->range;
    return found;
}

DWKI_ALWAYS_INLINE bool lacks_file(const dwki_line_facts *facts, const dwk_line_row *row)
{
    return facts->files_known && (row->file < facts->first_file || row->file >= facts->end_file);
}

/* The check that a row fails, or DWKI_CHECK_COUNT. The row before it has given way to it, and so
 * the extent of that one is known. */
DWKI_ALWAYS_INLINE dwki_check row_fault(scanner *c, const dwk_line_row *row)
{
    const dwki_line_facts *facts = c->facts;
    uint64_t last = c->sequence.last_address;
    bool is_end = row->flags & DWK_LINE_END_SEQUENCE;
    if (!is_end && lacks_file(facts, row))
        return DWKI_CHECK_LINE_FILE_INDEX;
    if (!is_end && row->line > INT32_MAX)
        return DWKI_CHECK_LINE_NUMBER;
    if (c->sequence.dropped || !c->sequence.has_rows)
        return DWKI_CHECK_COUNT;
    if (row->address < last)
        return DWKI_CHECK_LINE_ADDRESS_DECREASES;
    return !in_unit(c, last) && row->address > last ? DWKI_CHECK_LINE_OUTSIDE_UNIT
                                                    : DWKI_CHECK_COUNT;
}

/* Returns whether the row is sound. */
static bool check_row(scanner *c, const dwk_line_op *op)
{
    const dwk_line_row *row = &op->row;
    uint64_t last = c->sequence.last_address;
    switch (row_fault(c, row)) {
    case DWKI_CHECK_LINE_FILE_INDEX:
        REPORT(c, LINE_FILE_INDEX, op->offset,
               "the row at " DWKI_ADDRESS " is in file %u, which the table lacks", row->address,
               row->file);
        return false;
    case DWKI_CHECK_LINE_NUMBER:
        REPORT(c, LINE_NUMBER, op->offset, "the row at " DWKI_ADDRESS " has the line " DWKI_SIGNED,
               row->address, (int64_t)row->line - ((int64_t)1 << 32));
        return false;
    case DWKI_CHECK_LINE_ADDRESS_DECREASES:
        REPORT(c, LINE_ADDRESS_DECREASES, op->offset,
               "the row at " DWKI_ADDRESS " follows " DWKI_ADDRESS, row->address, last);
        return false;
    case DWKI_CHECK_LINE_OUTSIDE_UNIT:
        REPORT(c, LINE_OUTSIDE_UNIT, op->offset,
               "the row at " DWKI_ADDRESS " is outside the unit's ranges", last);
        return false;
    default: return true;
    }
}

static dwk_status end_sequence(scanner *c, const dwk_line_op *op)
{
    sequence ended = c->sequence;
    dwk_range range =
        dwki_without_mode_bits(c->table->context, (dwk_range){ended.begin, op->row.address});
    c->sequence = (sequence){.offset = op->end_offset};
    if (ended.dropped)
        REPORT(c, CODE_DROPPED, ended.offset, "the sequence starts where dropped code is put");
    if (range.begin < range.end &&
        (!ended.dropped || dwk_context_is_live(c->table->context, range.begin))) {
        if (!ended.dropped && !dwki_verify_in_code(c->table->context, range))
            REPORT(c, LINE_OUTSIDE_CODE, ended.offset,
                   "the sequence " DWKI_RANGE " is not in an executable section", range.begin,
                   range.end);
        DWKI_TRY(DWKI_PUSH(c->v->memory, &c->covered, NULL, (dwki_owned_range){range, 0}));
    }
    return DWKI_PUSH(c->v->memory, &c->sequence_offsets, NULL, ended.offset);
}

static dwk_status take_row(scanner *c, const dwk_line_op *op)
{
    sequence *current = &c->sequence;
    if (!current->has_rows) {
        current->begin = op->row.address;
        current->dropped |=
            dwki_is_dropped(c->table->context, op->row.address, c->table->encoding.address_size);
    }
    if (!current->faulted)
        current->faulted = !check_row(c, op);
    /* An empty sequence keeps the initial file, 1, even in a table with no such file. */
    if ((op->row.flags & DWK_LINE_END_SEQUENCE) && !current->faulted &&
        lacks_file(c->facts, &op->row) && (current->has_rows || op->row.file != 1))
        REPORT(c, LINE_END_FILE_INDEX, op->offset,
               "the sequence ends in file %u, which the table lacks", op->row.file);
    current->has_rows = true;
    current->last_address = op->row.address;
    c->v->summary.line_rows += !c->scan->quiet;
    return op->row.flags & DWK_LINE_END_SEQUENCE ? end_sequence(c, op) : DWK_OK;
}

/* Inside a sequence, passes many rows at a time. It stops before a faulty row or a rare
 * instruction, for which the slower loop knows the offset. */
static void pass_sound_rows(scanner *c, dwk_line_iter *iter)
{
    dwk_line_row rows[64];
    for (size_t sound = DWKI_COUNT(rows); sound == DWKI_COUNT(rows);) {
        dwk_line_iter before = *iter;
        size_t count = dwki_line_run_common_ops(iter, rows, DWKI_COUNT(rows));
        sound = c->sequence.faulted ? count : 0;
        while (sound < count && row_fault(c, &rows[sound]) == DWKI_CHECK_COUNT)
            c->sequence.last_address = rows[sound++].address;
        c->v->summary.line_rows += c->scan->quiet ? 0 : sound;
        if (sound < count) {
            *iter = before;
            dwki_line_run_common_ops(iter, rows, sound);
        }
    }
}

static dwk_status check_program(scanner *c)
{
    dwk_line_op op;
    dwk_error error;
    dwk_status status;
    dwk_line_iter iter = dwk_line_begin(c->table);
    c->sequence.offset = c->table->program_offset;
    while ((status = dwk_line_next_op(&iter, &op, &error)) == DWK_OK) {
        if (op.kind == DWK_LINE_OP_EXTENDED) {
            check_extended(c, &op);
            /* An advance from a tombstone wraps round before the first row shows it. */
            if (op.opcode == DWK_LNE_set_address && op.length > 0 && !c->sequence.has_rows)
                c->sequence.dropped = dwki_is_dropped(c->table->context, op.row.address,
                                                      c->table->encoding.address_size);
        }
        if (!op.emits_row)
            continue;
        DWKI_TRY(take_row(c, &op));
        if (c->sequence.has_rows)
            pass_sound_rows(c, &iter);
    }
    if (status != DWK_END)
        report_error(c, DWKI_CHECK_LINE_PROGRAM, &error);
    else if (c->sequence.has_rows)
        REPORT(c, LINE_SEQUENCE_UNFINISHED, c->sequence.offset,
               "the sequence that starts at " DWKI_ADDRESS " has no end", c->sequence.begin);
    else
        c->facts->sequences_known = true;
    return DWK_OK;
}

static dwk_status scan_table(scanner *c, dwki_arena *arena)
{
    check_parameters(c);
    DWKI_TRY(check_entries(c));
    DWKI_TRY(check_program(c));

    dwki_line_facts *facts = c->facts;
    dwki_ranges_sort(c->v, c->covered.items, c->covered.count);
    facts->covered_count = dwki_ranges_merge(c->covered.items, c->covered.count);
    facts->covered = dwki_arena_keep(arena, c->covered.items, facts->covered_count,
                                     sizeof *facts->covered, NULL);
    facts->sequence_count = c->sequence_offsets.count;
    facts->sequence_offsets = dwki_arena_keep(arena, c->sequence_offsets.items,
                                              facts->sequence_count, sizeof(uint64_t), NULL);
    return facts->covered && facts->sequence_offsets && !c->v->stopped ? DWK_OK : DWK_E_NO_MEMORY;
}

dwk_status dwki_scan_lines(const dwki_line_scan *scan, dwki_arena *arena, dwki_line_facts *facts)
{
    scanner c = {.scan = scan, .v = scan->v, .table = scan->table, .facts = facts};
    *facts = (dwki_line_facts){.section = scan->table->section};
    dwk_status status = scan_table(&c, arena);
    dwki_release(c.v->memory, c.covered.items);
    dwki_release(c.v->memory, c.sequence_offsets.items);
    dwki_release(c.v->memory, c.files.items);
    if (status != DWK_OK)
        *facts = (dwki_line_facts){0};
    return status;
}
