#include <dwarf/lowlevel/frame.h>

#include "frame_instructions.h"

#include <dwki/fail.h>

enum {
    POINTER_FORMAT = 0x0f
};

/* `.eh_frame` keeps a 4-byte id after a 64-bit length. */
static unsigned id_size(const dwk_frame_section *section, const dwk_frame_entry *entry)
{
    return section->eh ? 4 : entry->offset_size;
}

static uint64_t id_offset(const dwk_frame_entry *entry)
{
    return entry->end - entry->length;
}

DWKI_ALWAYS_INLINE dwk_status classify_entry(const dwk_frame_section *section, unsigned id_size,
                                             dwk_frame_entry *entry)
{
    if (entry->id == (section->eh ? 0 : dwki_address_mask(id_size))) {
        entry->kind = DWK_FRAME_CIE;
        return DWK_OK;
    }
    entry->kind = DWK_FRAME_FDE;
    /* libgcc reads the distance as signed, so a CIE may follow its FDE. */
    entry->cie_offset = section->eh ? id_offset(entry) - (uint64_t)(int32_t)entry->id : entry->id;
    return DWK_OK;
}

static DWKI_NOINLINE dwk_status read_any_entry(const dwk_frame_section *section, uint64_t offset,
                                               dwk_frame_entry *entry, dwk_error *error)
{
    *entry = (dwk_frame_entry){.offset = offset, .end = section->bytes.size};
    if (offset == section->bytes.size)
        return DWK_END;
    dwk_reader reader = dwk_reader_begin(section->bytes, section->big_endian);
    dwk_reader_seek(&reader, offset);
    entry->length = dwk_read_initial_length(&reader, &entry->offset_size);
    dwk_reader_skip(&reader, entry->length);
    if (!dwk_reader_ok(&reader))
        return reader.status_ == DWK_E_MALFORMED
                   ? dwki_fail_at(error, DWK_E_MALFORMED, "a record has a reserved length", offset)
                   : dwki_fail_value(error, DWK_E_TRUNCATED, "a record runs past the section's end",
                                     offset, entry->length);
    entry->end = dwk_reader_offset(&reader);
    if (entry->length == 0) {
        entry->kind = DWK_FRAME_TERMINATOR;
        return DWK_OK;
    }

    unsigned size = id_size(section, entry);
    dwk_reader_seek(&reader, id_offset(entry));
    entry->id = dwk_read_offset(&reader, size);
    if (entry->length < size)
        return dwki_fail_value(error, DWK_E_TRUNCATED, "a record is too short to hold its id",
                               offset, entry->length);
    return classify_entry(section, size, entry);
}

/* Nearly every record has a 4-byte length and a 4-byte id, and lies within its section. */
dwk_status dwk_frame_entry_read(const dwk_frame_section *section, uint64_t offset,
                                dwk_frame_entry *entry, dwk_error *error)
{
    if (DWKI_UNLIKELY(offset > section->bytes.size || section->bytes.size - offset < 8))
        return read_any_entry(section, offset, entry, error);
    dwk_reader reader =
        dwk_reader_begin((dwk_bytes){section->bytes.data + offset, 8}, section->big_endian);
    uint32_t length = dwk_read_u32(&reader), id = dwk_read_u32(&reader);
    if (DWKI_UNLIKELY(length < 4 || length > INT32_MAX ||
                      length > section->bytes.size - offset - 4))
        return read_any_entry(section, offset, entry, error);
    *entry = (dwk_frame_entry){
        .offset_size = 4, .offset = offset, .length = length, .end = offset + 4 + length, .id = id};
    return classify_entry(section, 4, entry);
}

/* A reader of what follows a record's id. */
static dwk_reader record_body(const dwk_frame_section *section, const dwk_frame_entry *entry)
{
    dwk_reader reader = dwk_reader_begin(section->bytes, section->big_endian);
    dwk_reader_seek(&reader, id_offset(entry));
    reader = dwk_reader_split(&reader, entry->length);
    dwk_reader_skip(&reader, id_size(section, entry));
    return reader;
}

static dwk_status record_status(const dwk_reader *reader, const char *truncated, dwk_error *error)
{
    if (DWKI_LIKELY(dwk_reader_ok(reader)))
        return DWK_OK;
    const char *what = reader->status_ == DWK_E_TRUNCATED     ? truncated
                       : reader->status_ == DWK_E_UNAVAILABLE ? "a pointer's base is not known"
                                                              : NULL;
    return what ? dwki_fail_at(error, reader->status_, what, dwk_reader_offset(reader))
                : dwk_reader_status(reader, error);
}

static dwk_status read_encoding(dwk_reader *data, bool for_addresses, uint8_t *encoding,
                                dwk_error *error)
{
    uint64_t offset = dwk_reader_offset(data);
    *encoding = dwk_read_u8(data);
    /* This also refuses to omit addresses, since DWK_EH_PE_omit has every bit set. */
    bool indirect_address = for_addresses && (*encoding & DWK_EH_PE_indirect);
    if (indirect_address || !dwk_pointer_encoding_is_valid(*encoding))
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unusable pointer encoding", offset,
                               *encoding);
    return DWK_OK;
}

static bool has_letter(const char *letters, char letter)
{
    while (*letters && *letters != letter)
        letters++;
    return *letters == letter;
}

static bool skip_prefix(const char **letters, const char *prefix)
{
    const char *rest = *letters;
    for (; *prefix; prefix++)
        if (*rest++ != *prefix)
            return false;
    *letters = rest;
    return true;
}

static dwk_status read_augmentation(const dwk_frame_section *section, dwk_reader *reader,
                                    const char *letters, dwk_cie *cie, dwk_error *error)
{
    dwk_pointer_bases bases = section->bases;
    bases.address_size = cie->params.address_size;
    dwk_reader sized, *data = reader;
    if (*letters == 'z') {
        letters++;
        cie->flags |= DWK_CIE_AUGMENTATION_DATA;
        sized = dwk_reader_split(reader, dwk_read_uleb128(reader));
        cie->augmentation_data = dwk_reader_rest(&sized);
        data = &sized;
    }
    for (; *letters && !(cie->flags & DWK_CIE_UNKNOWN_AUGMENTATION); letters++) {
        switch (*letters) {
        case 'S': cie->flags |= DWK_CIE_SIGNAL_FRAME; break;
        case 'B': cie->flags |= DWK_CIE_B_KEY; break;
        case 'G': cie->flags |= DWK_CIE_TAGGED_STACK; break;
        case 'R': DWKI_TRY(read_encoding(data, true, &cie->params.address_encoding, error)); break;
        case 'L': DWKI_TRY(read_encoding(data, false, &cie->lsda_encoding, error)); break;
        case 'P':
            DWKI_TRY(read_encoding(data, false, &cie->personality_encoding, error));
            cie->personality = dwk_read_pointer(data, cie->personality_encoding, &bases);
            break;
        default:
            /* Its data has no known size, so nothing after it can be found. */
            if (data == reader || has_letter(letters, 'R'))
                return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown augmentation",
                                       cie->entry.offset, (uint8_t)*letters);
            cie->flags |= DWK_CIE_UNKNOWN_AUGMENTATION;
        }
    }
    return record_status(data, "a CIE's augmentation data is cut short", error);
}

dwk_status dwk_cie_read(const dwk_frame_section *section, uint64_t offset, dwk_cie *cie,
                        dwk_error *error)
{
    *cie = (dwk_cie){.augmentation = "",
                     .personality_encoding = DWK_EH_PE_omit,
                     .lsda_encoding = DWK_EH_PE_omit,
                     .personality.null = true,
                     .params = {.arch = section->arch,
                                .address_size = section->bases.address_size,
                                .big_endian = section->big_endian,
                                .from_cie_ = true,
                                .address = section->bases.section}};
    if (offset < section->bytes.size)
        DWKI_TRY(dwk_frame_entry_read(section, offset, &cie->entry, error));
    if (cie->entry.kind != DWK_FRAME_CIE)
        return dwki_fail_at(error, DWK_E_MALFORMED, "no CIE starts here", offset);

    dwk_reader reader = record_body(section, &cie->entry);
    cie->version = dwk_read_u8(&reader);
    if (dwk_reader_ok(&reader) && cie->version != 1 && cie->version != 3 && cie->version != 4)
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown CIE version", offset,
                               cie->version);
    const char *letters = cie->augmentation = dwk_read_string(&reader);
    if (skip_prefix(&letters, "eh")) /* GCC 2's pointer to its exception table */
        dwk_reader_skip(&reader, cie->params.address_size);
    else if (skip_prefix(&letters, "armcc")) /* Arm's compiler signs its CIEs, with no data */
        skip_prefix(&letters, "+");
    if (cie->version == 4) {
        cie->params.address_size = dwk_read_u8(&reader);
        cie->segment_size = dwk_read_u8(&reader);
    }
    cie->params.code_alignment = dwk_read_uleb128(&reader);
    cie->params.data_alignment = dwk_read_sleb128(&reader);
    uint64_t column = cie->version == 1 ? dwk_read_u8(&reader) : dwk_read_uleb128(&reader);
    DWKI_TRY(record_status(&reader, "a CIE is cut short", error));
    if (cie->params.address_size < 1 || cie->params.address_size > 8)
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unusable address size", offset,
                               cie->params.address_size);
    if (column > UINT32_MAX)
        return dwki_fail_value(error, DWK_E_OVERFLOW, "the return column is too large", offset,
                               column);
    cie->return_column = (uint32_t)column;

    DWKI_TRY(read_augmentation(section, &reader, letters, cie, error));
    cie->instructions_offset = dwk_reader_offset(&reader);
    cie->instructions = dwk_reader_rest(&reader);
    return DWK_OK;
}

/* Nearly every FDE of `.eh_frame` has two 4-byte numbers for its range, and no augmentation data.
 * This reads one of those, or else returns false. */
static bool read_plain_fde(const dwk_frame_section *section, const dwk_frame_entry *entry,
                           const dwk_cie *cie, dwk_fde *fde)
{
    enum {
        ID_SIZE = 4,
        HEADER_SIZE = ID_SIZE + 4 + 4 + 1
    };
    uint64_t offset = id_offset(entry);
    if (!section->eh || cie->params.address_encoding != (DWK_EH_PE_pcrel | DWK_EH_PE_sdata4) ||
        !(cie->flags & DWK_CIE_AUGMENTATION_DATA) || cie->lsda_encoding != DWK_EH_PE_omit ||
        cie->segment_size != 0 || entry->length < HEADER_SIZE || entry->length > entry->end ||
        entry->end > section->bytes.size || section->bytes.data[offset + HEADER_SIZE - 1] != 0)
        return false;
    const uint8_t *start = section->bytes.data + offset;
    dwk_reader reader = dwk_reader_begin((dwk_bytes){start + ID_SIZE, 8}, section->big_endian);
    uint64_t distance = (uint64_t)(int32_t)dwk_read_u32(&reader);
    uint64_t size = (uint64_t)(int32_t)dwk_read_u32(&reader);
    uint64_t mask = dwki_address_mask(cie->params.address_size);
    fde->range.begin = (section->bases.section + offset + ID_SIZE + distance) & mask;
    fde->range.end = fde->range.begin + (size & mask);
    fde->null_address = distance == 0;
    fde->instructions_offset = offset + HEADER_SIZE;
    fde->instructions = (dwk_bytes){start + HEADER_SIZE, (size_t)entry->length - HEADER_SIZE};
    return true;
}

static void read_range(dwk_reader *reader, uint8_t encoding, const dwk_pointer_bases *bases,
                       dwk_fde *fde)
{
    dwk_pointer begin = dwk_read_pointer(reader, encoding, bases);
    uint64_t size = dwk_read_pointer(reader, encoding & POINTER_FORMAT, bases).value;
    fde->range = (dwk_range){begin.value, begin.value + size};
    fde->null_address = begin.null;
}

static DWKI_NOINLINE dwk_status read_any_fde(const dwk_frame_section *section,
                                             const dwk_frame_entry *entry, const dwk_cie *cie,
                                             dwk_fde *fde, dwk_error *error)
{
    dwk_pointer_bases bases = section->bases;
    bases.address_size = cie->params.address_size;
    dwk_reader reader = record_body(section, entry);
    dwk_reader_skip(&reader, cie->segment_size);
    read_range(&reader, cie->params.address_encoding, &bases, fde);
    bool sized = cie->flags & DWK_CIE_AUGMENTATION_DATA;
    dwk_reader data = sized ? dwk_reader_split(&reader, dwk_read_uleb128(&reader)) : reader;
    DWKI_TRY(record_status(&reader, "an FDE is cut short", error));
    if (sized)
        fde->augmentation_data = dwk_reader_rest(&data);
    if (cie->lsda_encoding != DWK_EH_PE_omit) {
        bases.function = fde->range.begin;
        bases.known |= DWK_BASE_FUNCTION;
        fde->lsda = dwk_read_pointer(&data, cie->lsda_encoding, &bases);
        DWKI_TRY(record_status(&data, "an FDE's augmentation data is cut short", error));
    }
    fde->instructions_offset = dwk_reader_offset(sized ? &reader : &data);
    fde->instructions = dwk_reader_rest(sized ? &reader : &data);
    return DWK_OK;
}

dwk_status dwk_fde_read(const dwk_frame_section *section, const dwk_frame_entry *entry,
                        const dwk_cie *cie, dwk_fde *fde, dwk_error *error)
{
    if (entry->kind != DWK_FRAME_FDE)
        return dwki_fail_at(error, DWK_E_MALFORMED, "no FDE starts here", entry->offset);
    fde->entry = *entry;
    fde->lsda = (dwk_pointer){.null = true};
    fde->augmentation_data = (dwk_bytes){NULL, 0};
    return read_plain_fde(section, entry, cie, fde) ? DWK_OK
                                                    : read_any_fde(section, entry, cie, fde, error);
}

dwk_status dwk_fde_read_with_cie(const dwk_frame_section *section, uint64_t offset, dwk_cie *cie,
                                 dwk_fde *fde, dwk_error *error)
{
    dwk_frame_entry entry;
    dwk_status status = dwk_frame_entry_read(section, offset, &entry, error);
    if (status < 0)
        return status;
    if (entry.kind == DWK_FRAME_FDE)
        DWKI_TRY(dwk_cie_read(section, entry.cie_offset, cie, error));
    return dwk_fde_read(section, &entry, cie, fde, error);
}

dwk_cfi_iter dwk_frame_instructions(const dwk_cie *cie, const dwk_fde *fde)
{
    dwk_cfi_iter iter;
    dwki_frame_instructions(&iter, cie, fde);
    return iter;
}
