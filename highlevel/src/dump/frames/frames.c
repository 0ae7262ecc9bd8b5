/* Prints `.eh_frame` and `.debug_frame`. */
#include "dump/dumper.h"

#include "dump/register_names.h"
#include "sections/frames/frames.h"

#include <dwarf/highlevel/cfi_print.h>
#include <dwarf/object/object.h>

typedef struct frame_printer {
    dwki_dumper *dumper;
    dwki_text *text;
    const dwk_section *section;
    dwk_cfi_rule *storage;
} frame_printer;

static bool check(frame_printer *p, dwk_status status, dwk_error *error)
{
    if (status == DWK_E_IO)
        return false;
    return dwki_dump_check(p->dumper, dwki_in_section(p->section, status, error), error);
}

static void print_heading(frame_printer *p, const dwk_frame_entry *entry)
{
    size_t width = 2 * (size_t)entry->offset_size;
    dwki_put_hex_digits(p->text, entry->offset, 8);
    dwki_put_char(p->text, ' ');
    dwki_put_hex_digits(p->text, entry->length, width);
    dwki_put_char(p->text, ' ');
    dwki_put_hex_digits(p->text, entry->id, p->section->id == DWK_SECTION_EH_FRAME ? 8 : width);
}

static void print_field(frame_printer *p, const char *label, uint64_t value)
{
    dwki_put(p->text, label);
    dwki_put_unsigned(p->text, value);
    dwki_put_char(p->text, '\n');
}

static void print_pointer(frame_printer *p, const char *label, dwk_pointer pointer)
{
    dwki_put(p->text, label);
    dwki_put_hex_digits(p->text, pointer.null ? 0 : dwki_dump_address(p->dumper, pointer.value),
                        16);
    dwki_put_char(p->text, '\n');
}

/* `bias` is taken from addresses before they are printed. False if an instruction is unreadable. */
static bool print_instructions(frame_printer *p, const dwk_cie *cie, const dwk_fde *fde,
                               uint64_t bias)
{
    dwk_cfi_iter iter = dwk_frame_instructions(cie, fde);
    uint64_t location = fde ? fde->range.begin - bias : 0;
    dwk_cfi_insn insn;
    dwk_error error;
    dwk_status status;
    while ((status = dwk_cfi_next(&iter, &insn, &error)) == DWK_OK && !p->text->failed) {
        if (insn.opcode == DWK_CFA_set_loc)
            insn.value -= bias;
        DWKI_PUT(p->text, "  ");
        dwki_renamer renamer;
        dwk_sink sink = dwki_renamer_begin(&renamer, p->dumper, p->text);
        status = dwki_renamer_end(
            &renamer, dwk_cfi_print(&insn, &cie->params, fde ? &location : NULL, sink, &error));
        dwki_put_char(p->text, '\n');
        check(p, status, &error);
    }
    check(p, status, &error);
    dwki_put_char(p->text, '\n');
    return status == DWK_END;
}

static bool has_rules(const dwk_cfi_row *row)
{
    return row->cfa.kind != DWK_CFA_IS_NONE || row->rule_count > 0;
}

/* A bad expression was reported with its instruction. */
static void print_row(frame_printer *p, const dwk_cie *cie, const dwk_cfi_row *row)
{
    dwki_renamer renamer;
    dwk_sink sink = dwki_renamer_begin(&renamer, p->dumper, p->text);
    dwki_renamer_end(&renamer, dwk_cfi_print_row(row, &cie->params, sink, NULL));
    dwki_put_char(p->text, '\n');
}

/* The file's own copy of some bytes of the section: in an unlinked object, relocation has put
 * distances between made-up addresses in ours. */
static dwk_bytes stored_bytes(const frame_printer *p, dwk_bytes bytes)
{
    const dwk_object *object = p->dumper->unlinked;
    const dwk_object_section *section =
        object ? dwk_object_section_by_name(object, p->section->name, p->section->instance) : NULL;
    if (!section || (section->flags & DWK_OBJECT_SECTION_COMPRESSED))
        return bytes;
    dwk_bytes file = dwk_object_get_info(object)->bytes;
    uint64_t start = section->file_offset + (uint64_t)(bytes.data - p->section->bytes.data);
    if (start <= file.size && bytes.size <= file.size - start)
        bytes.data = file.data + start;
    return bytes;
}

static void print_cie(frame_printer *p, const dwk_cie *cie)
{
    dwki_text *text = p->text;
    print_heading(p, &cie->entry);
    DWKI_PUT(text, " CIE\n  Format:                ");
    dwki_put(text, dwki_format_name(cie->entry.offset_size));
    print_field(p, "\n  Version:               ", cie->version);
    DWKI_PUT(text, "  Augmentation:          \"");
    dwki_put_escaped(text, cie->augmentation);
    DWKI_PUT(text, "\"\n");
    if (cie->version >= 4) {
        print_field(p, "  Address size:          ", cie->params.address_size);
        print_field(p, "  Segment desc size:     ", cie->segment_size);
    }
    print_field(p, "  Code alignment factor: ", cie->params.code_alignment);
    DWKI_PUT(text, "  Data alignment factor: ");
    dwki_put_signed(text, cie->params.data_alignment);
    print_field(p, "\n  Return address column: ", cie->return_column);
    if (cie->personality_encoding != DWK_EH_PE_omit)
        print_pointer(p, "  Personality Address: ", cie->personality);
    if (cie->augmentation_data.size > 0) {
        DWKI_PUT(text, "  Augmentation data:    ");
        dwk_bytes data = stored_bytes(p, cie->augmentation_data);
        for (size_t i = 0; i < data.size; i++) {
            dwki_put_char(text, ' ');
            dwki_put_char(text, "0123456789ABCDEF"[data.data[i] >> 4]);
            dwki_put_char(text, "0123456789ABCDEF"[data.data[i] & 15]);
        }
        dwki_put_char(text, '\n');
    }
    dwki_put_char(text, '\n');

    bool decoded = print_instructions(p, cie, NULL, 0);
    if (cie->initial_row && has_rules(cie->initial_row)) {
        DWKI_PUT(text, "  ");
        print_row(p, cie, cie->initial_row);
    } else if (!cie->initial_row && decoded) {
        dwki_dump_report(p->dumper, dwki_cached_cie_of(cie)->failure);
    }
    dwki_put_char(text, '\n');
}

static void print_rows(frame_printer *p, const dwk_cie *cie, const dwk_fde *fde, uint64_t bias,
                       bool decoded)
{
    dwk_cfi_rows rows;
    const dwk_cfi_row *row;
    dwk_error error;
    dwk_status status =
        dwk_cfi_rows_begin(&rows, cie, fde, p->storage, DWKI_CFI_RULE_LIMIT, &error);
    while (status == DWK_OK && (status = dwk_cfi_rows_next(&rows, &row, &error)) == DWK_OK &&
           !p->text->failed) {
        if (!has_rules(row))
            continue;
        DWKI_PUT(p->text, "  ");
        dwki_put_hex(p->text, row->range.begin - bias, 0);
        DWKI_PUT(p->text, ": ");
        print_row(p, cie, row);
    }
    if (decoded)
        check(p, status, &error);
}

static void print_fde(frame_printer *p, const dwk_cie *cie, const dwk_fde *fde)
{
    dwki_text *text = p->text;
    uint64_t bias = fde->range.begin - dwki_dump_address(p->dumper, fde->range.begin);
    print_heading(p, &fde->entry);
    DWKI_PUT(text, " FDE cie=");
    dwki_put_hex_digits(text, fde->entry.cie_offset, 8);
    DWKI_PUT(text, " pc=");
    dwki_put_hex_digits(text, fde->range.begin - bias, 8);
    DWKI_PUT(text, "...");
    dwki_put_hex_digits(text, fde->range.end - bias, 8);
    DWKI_PUT(text, "\n  Format:       ");
    dwki_put(text, dwki_format_name(fde->entry.offset_size));
    dwki_put_char(text, '\n');
    if (cie->lsda_encoding != DWK_EH_PE_omit)
        print_pointer(p, "  LSDA Address: ", fde->lsda);

    bool decoded = print_instructions(p, cie, fde, bias);
    if (cie->initial_row)
        print_rows(p, cie, fde, bias, decoded);
    else if (p->dumper->has_offset)
        dwki_dump_report(p->dumper, dwki_cached_cie_of(cie)->failure);
    dwki_put_char(text, '\n');
}

static void print_record(frame_printer *p, const dwk_frame_record *record,
                         dwk_frame_entry_kind previous)
{
    dwk_frame_entry_kind kind = record->entry.kind;
    if (previous == DWK_FRAME_TERMINATOR && kind != DWK_FRAME_TERMINATOR)
        DWKI_PUT(p->text, "\nThese records follow the terminator:\n\n");
    if (kind == DWK_FRAME_CIE) {
        print_cie(p, record->cie);
    } else if (kind == DWK_FRAME_FDE) {
        print_fde(p, record->cie, &record->fde);
    } else if (previous != DWK_FRAME_TERMINATOR) {
        dwki_put_hex_digits(p->text, record->entry.offset, 8);
        DWKI_PUT(p->text, " ZERO terminator\n");
    }
}

dwk_status dwki_dump_frames(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    dwki_memory *memory = dwki_context_memory(dumper->context);
    frame_printer p = {dumper, &dumper->text, section,
                       dwki_allocate_raw(memory, DWKI_CFI_RULE_LIMIT, sizeof *p.storage, error)};
    if (!p.storage)
        return DWK_E_NO_MEMORY;
    if (!dumper->has_offset)
        dwki_put_char(p.text, '\n');

    dwk_frames_iter iter = dwki_frames_begin_section(dumper->context, section);
    dwk_frame_record record;
    dwk_frame_entry_kind previous = 0;
    dwk_error failure;
    dwk_status status;
    while (!p.text->failed && (status = dwk_frames_next(&iter, &record, &failure)) != DWK_END) {
        if (dumper->has_offset && record.section && record.entry.offset != dumper->offset) {
            /* Of the other records, only one that hides the offset matters. */
            if (record.entry.offset < dumper->offset && dumper->offset < record.entry.end)
                check(&p, status, &failure);
        } else if (check(&p, status, &failure)) {
            print_record(&p, &record, previous);
            previous = record.entry.kind;
        }
    }
    dwki_release(memory, p.storage);
    return DWK_OK;
}
