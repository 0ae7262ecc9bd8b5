/* Checks the records of `.eh_frame` and `.debug_frame`, and their FDEs against each other. */
#include "verify/frames/frames.h"

#include "sections/frames/frames.h"

#include <dwarf/highlevel/cfi_verify.h>
#include <dwarf/highlevel/open.h>

typedef struct frame_walk {
    dwki_verifier *v;
    const dwk_section *section;
    dwk_cfi_rule *storage;
    DWKI_ARRAY(dwki_seen_fde) fdes;
    bool terminated;
    bool reported_tail;
    bool reported_wide_pointer;
} frame_walk;

static void report_bytecode(void *user, const dwk_bytecode_finding *finding)
{
    frame_walk *walk = user;
    dwki_report_bytecode(walk->v, walk->section, finding);
}

static void check_instructions(frame_walk *walk, const dwk_cie *cie, const dwk_fde *fde)
{
    dwk_cfi_verify_record(cie, fde, walk->storage, DWKI_CFI_RULE_LIMIT,
                          (dwk_bytecode_reporter){report_bytecode, walk});
}

static void check_personality(frame_walk *walk, const dwk_cie *cie)
{
    const dwk_object *object = dwk_context_object(walk->v->context);
    if (cie->personality.null || !object)
        return;
    const dwk_object_info *info = dwk_object_get_info(object);
    if (info->format != DWK_OBJECT_FORMAT_ELF || info->kind == DWK_OBJECT_KIND_RELOCATABLE ||
        dwk_object_section_at(object, cie->personality.value))
        return;
    const dwk_segment *segment;
    for (size_t i = 0; (segment = dwk_object_segment_by_index(object, i)) != NULL; i++)
        if (cie->personality.value - segment->address < segment->size)
            return;
    dwki_report(walk->v, DWKI_CHECK_FRAME_PERSONALITY, walk->section, cie->entry.offset,
                "the personality pointer " DWKI_ADDRESS " leads outside the program",
                cie->personality.value);
}

static void check_cie(frame_walk *walk, const dwk_cie *cie)
{
    dwki_verifier *v = walk->v;
    uint64_t offset = cie->entry.offset;
    /* Old startup files hold a CIE of zeros, which no FDE uses. */
    bool blank = cie->params.code_alignment == 0 && cie->params.data_alignment == 0 &&
                 cie->initial_row && cie->initial_row->cfa.kind == DWK_CFA_IS_NONE;
    if (!blank && (cie->params.code_alignment == 0 || cie->params.data_alignment == 0))
        dwki_report(v, DWKI_CHECK_FRAME_CIE_FIELD, walk->section, offset,
                    "the %s alignment factor is zero",
                    cie->params.code_alignment == 0 ? "code" : "data");
    if (cie->return_column != dwk_arch_abi(cie->params.arch)->return_column &&
        !dwk_register_exists(cie->params.arch, cie->return_column))
        dwki_report(v, DWKI_CHECK_FRAME_CIE_FIELD, walk->section, offset,
                    "the return column, %u, is no register of %s", (unsigned)cie->return_column,
                    dwk_arch_name(cie->params.arch));
    if (cie->flags & DWK_CIE_UNKNOWN_AUGMENTATION)
        dwki_report(v, DWKI_CHECK_FRAME_AUGMENTATION, walk->section, offset,
                    "the augmentation \"%s\" has an unknown letter", cie->augmentation);
    check_personality(walk, cie);
    check_instructions(walk, cie, NULL);
}

/* Linkers give dropped code the address 0, perhaps plus an addend, or -1 or -2. */
static bool is_placeholder(const dwk_context *context, const dwk_frame_record *record)
{
    size_t count;
    const dwk_range *code = dwki_context_code(context, &count);
    uint64_t begin = record->fde.range.begin;
    if (record->fde.null_address || begin <= 1 ||
        begin >= dwki_address_mask(record->cie->params.address_size) - 1)
        return true;
    return record->section->id == DWK_SECTION_FRAME && count > 0 && begin < code[0].begin;
}

static void check_fde(frame_walk *walk, const dwk_frame_record *record, bool live)
{
    dwki_verifier *v = walk->v;
    const dwk_fde *fde = &record->fde;
    v->summary.fdes++;
    if (!walk->reported_wide_pointer && dwki_has_wide_cie_pointer(record->cie, fde)) {
        walk->reported_wide_pointer = true;
        dwki_report(v, DWKI_CHECK_FRAME_WIDE_POINTER, walk->section, fde->entry.offset,
                    "this is the first FDE whose CIE pointer has 8 bytes after a length of 4");
    }
    if (!live && is_placeholder(v->context, record)) {
        dwki_report(v, DWKI_CHECK_FRAME_DROPPED, walk->section, fde->entry.offset,
                    "the FDE at " DWKI_ADDRESS " is for dropped code", fde->range.begin);
        return;
    }
    v->address = fde->range.begin;
    v->has_address = live;
    if (fde->range.begin != fde->range.end &&
        (!live || !dwki_verify_in_code(v->context, dwki_without_mode_bits(v->context, fde->range))))
        dwki_report(v, DWKI_CHECK_FRAME_OUTSIDE_CODE, walk->section, fde->entry.offset,
                    "the FDE covers " DWKI_RANGE ", which is not all code", fde->range.begin,
                    fde->range.end);
    if (record->cie->initial_row)
        check_instructions(walk, record->cie, fde);
    v->has_address = false;
}

static void report_failure(frame_walk *walk, const dwk_frame_record *record, const dwk_error *error)
{
    dwki_check check = DWKI_CHECK_FRAME_LENGTH;
    if (record->entry.kind == DWK_FRAME_FDE) {
        if (error->status == DWK_E_MISSING)
            return; /* its CIE has the finding */
        check = record->cie ? DWKI_CHECK_FRAME_FDE : DWKI_CHECK_FRAME_CIE_POINTER;
    } else if (record->entry.kind == DWK_FRAME_CIE) {
        check = DWKI_CHECK_FRAME_CIE;
    }
    dwki_report_error(walk->v, check, walk->section, record->entry.offset, error);
}

static bool only_zeros_from(const dwk_section *section, uint64_t offset)
{
    while (offset < section->bytes.size && section->bytes.data[offset] == 0)
        offset++;
    return offset == section->bytes.size;
}

static void check_record(frame_walk *walk, const dwk_frame_record *record, dwk_status status,
                         const dwk_error *error)
{
    dwki_verifier *v = walk->v;
    const dwk_frame_entry *entry = &record->entry;
    if (entry->kind == DWK_FRAME_TERMINATOR) {
        walk->terminated = true;
        return;
    }
    if (walk->terminated && !walk->reported_tail &&
        !only_zeros_from(walk->section, entry->offset)) {
        walk->reported_tail = true;
        dwki_report(v, DWKI_CHECK_FRAME_AFTER_TERMINATOR, walk->section, entry->offset,
                    "%s follow the terminator", status == DWK_OK ? "records" : "stray bytes");
    }

    bool live = status == DWK_OK && dwk_frames_is_live(v->context, record);
    if (entry->kind == DWK_FRAME_FDE) {
        dwki_seen_fde seen = {status == DWK_OK ? record->fde.range : (dwk_range){0, 0},
                              entry->offset,
                              walk->section,
                              status == DWK_OK,
                              live,
                              walk->terminated};
        dwk_status pushed = DWKI_PUSH(v->memory, &walk->fdes, NULL, seen);
        if (pushed != DWK_OK)
            dwki_verify_out_of_memory(v);
    }
    if (status != DWK_OK) {
        if (!walk->terminated)
            report_failure(walk, record, error);
        return;
    }
    if (entry->length % 4 != 0 && record->cie->params.address_size >= 4)
        dwki_report(v, DWKI_CHECK_FRAME_PADDING, walk->section, entry->offset,
                    "the record's length, " DWKI_DEC ", is not a multiple of 4", entry->length);
    if (entry->kind == DWK_FRAME_CIE)
        check_cie(walk, record->cie);
    else
        check_fde(walk, record, live);
}

/* Returns the offset that the walk could not get past. */
static uint64_t walk_section(frame_walk *walk, const dwk_section *section)
{
    walk->section = section;
    walk->terminated = walk->reported_tail = false;
    dwk_frames_iter iter = dwki_frames_begin_section(walk->v->context, section);
    dwk_frame_record record;
    dwk_error error;
    dwk_status status;
    uint64_t walked = 0;
    while (!walk->v->stopped && (status = dwk_frames_next(&iter, &record, &error)) != DWK_END) {
        if (!record.section) {
            dwki_report_error(walk->v, DWKI_CHECK_FRAME_LENGTH, section, 0, &error);
            break;
        }
        check_record(walk, &record, status, &error);
        if (record.entry.kind != 0)
            walked = record.entry.end;
    }
    return walked;
}

static int compare_addresses(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_seen_fde *)left)->range.begin,
                            ((const dwki_seen_fde *)right)->range.begin);
}

static void check_overlaps(dwki_verifier *v, dwki_seen_fde *fdes, size_t count)
{
    if (dwki_sort(v->memory, fdes, count, sizeof *fdes, compare_addresses, NULL) != DWK_OK) {
        dwki_verify_out_of_memory(v);
        return;
    }
    const dwki_seen_fde *reach = NULL; /* the one that ends last so far */
    for (size_t i = 0; i < count && !v->stopped; i++) {
        const dwki_seen_fde *fde = &fdes[i];
        /* Overlays share addresses, and what is at 0 in firmware may yet have been dropped. */
        if (!fde->live || dwki_is_overlaid(v->context, fde->range.begin) ||
            dwki_is_contested(v->context, fde->range.begin))
            continue;
        if (reach && fde->range.begin < reach->range.end) {
            bool same =
                fde->range.begin == reach->range.begin && fde->range.end == reach->range.end;
            v->address = fde->range.begin;
            v->has_address = true;
            dwki_report(v, same ? DWKI_CHECK_FRAME_FOLDED : DWKI_CHECK_FRAME_OVERLAP, fde->section,
                        fde->offset,
                        "the FDE for " DWKI_RANGE " overlaps the one at " DWKI_HEX
                        ", for " DWKI_RANGE,
                        fde->range.begin, fde->range.end, reach->offset, reach->range.begin,
                        reach->range.end);
        }
        if (!reach || fde->range.end > reach->range.end)
            reach = fde;
    }
    v->has_address = false;
}

static void check_sections(frame_walk *walk, dwk_section_id id)
{
    dwki_verifier *v = walk->v;
    const dwk_section *section;
    walk->fdes.count = 0;
    for (uint32_t i = 0; !v->stopped && (section = dwki_verify_section(v, id, i)) != NULL; i++) {
        if (!walk->storage) {
            walk->storage =
                dwki_arena_allocate(&v->arena, DWKI_CFI_RULE_LIMIT, sizeof *walk->storage, NULL);
            if (!walk->storage) {
                dwki_verify_out_of_memory(v);
                return;
            }
        }
        uint64_t walked = walk_section(walk, section);
        if (id == DWK_SECTION_EH_FRAME && i == 0)
            dwki_verify_eh_frame_hdr(v, section, walk->fdes.items, walk->fdes.count, walked);
    }
    check_overlaps(v, walk->fdes.items, walk->fdes.count);
}

void dwki_verify_frames(dwki_verifier *v)
{
    frame_walk walk = {.v = v};
    const dwk_section *section;
    if (dwk_context_section(v->context, DWK_SECTION_EH_FRAME, 0, &section, NULL) == DWK_NOT_FOUND)
        dwki_verify_eh_frame_hdr(v, NULL, NULL, 0, 0);
    check_sections(&walk, DWK_SECTION_EH_FRAME);
    check_sections(&walk, DWK_SECTION_FRAME);
    dwki_release(v->memory, walk.fdes.items);
}
