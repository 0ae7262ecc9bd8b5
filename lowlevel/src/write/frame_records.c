/* What surrounds the instructions of a CIE or an FDE (DWARF 5, 6.4.1; LSB 5.0, 10.6.1). */
#include <dwarf/lowlevel/frame_writer.h>

#include "pointers.h"

/* libgcc reads no 64-bit length in `.eh_frame`. */
static unsigned record_offset_size(const dwk_writer *out, bool debug_frame)
{
    return debug_frame ? out->encoding.offset_size : 4;
}

static dwk_fde_writer begin_record(dwk_writer *out, const dwk_written_cie *cie)
{
    return (dwk_fde_writer){.cfa_offset = cie->cfa_offset_,
                            .out_ = out,
                            .params_ = cie->params_,
                            .start_ =
                                dwki_length_begin(out, record_offset_size(out, cie->debug_frame_)),
                            .cfa_register_ = cie->cfa_register_,
                            .debug_frame_ = cie->debug_frame_,
                            .open_ = true};
}

dwk_status dwk_fde_end(dwk_fde_writer *fde, dwk_error *error)
{
    dwk_writer *out = fde->out_;
    if (dwk_fde_escape(fde, fde->location_, (dwk_bytes){NULL, 0})) {
        while (out->size % (fde->debug_frame_ ? out->encoding.address_size : 4) != 0)
            dwki_write_byte(out, DWK_CFA_nop);
        dwki_length_end(out, fde->start_, record_offset_size(out, fde->debug_frame_));
    }
    fde->open_ = false;
    return dwk_writer_status(out, error);
}

static bool check_cie_options(dwk_writer *out, const dwk_cie_options *options)
{
    const dwk_abi *abi = dwk_arch_abi(options->arch);
    uint32_t known_flags = DWK_CIE_SIGNAL_FRAME | DWK_CIE_B_KEY | DWK_CIE_TAGGED_STACK;
    if (options->flags & ~known_flags)
        return dwki_misuse(out, "unknown flags for a CIE", options->flags);
    if (!options->has_return_column && abi->return_column == DWK_NO_REGISTER)
        return dwki_misuse(out, "the architecture has no default return column", options->arch);
    if (!options->simple && abi->stack_pointer == DWK_NO_REGISTER)
        return dwki_misuse(out, "the architecture has no default rules", options->arch);
    if (options->debug_frame && (options->has_lsda || options->address_encoding ||
                                 !dwki_address_is_null(options->personality)))
        return dwki_misuse(out, "only .eh_frame has personalities, LSDAs and encodings", 0);
    if (options->address_encoding & DWK_EH_PE_indirect)
        return dwki_misuse(out, "an FDE's address cannot be indirect", options->address_encoding);
    return dwki_written_pointer_size(out, options->address_encoding) &&
           dwki_written_pointer_size(out, options->lsda_encoding);
}

static void write_augmentation_letters(dwk_writer *out, const dwk_cie_options *options)
{
    bool eh = !options->debug_frame;
    const bool present[] = {eh,
                            !dwki_address_is_null(options->personality),
                            options->has_lsda,
                            eh,
                            options->flags & DWK_CIE_SIGNAL_FRAME,
                            options->flags & DWK_CIE_B_KEY,
                            options->flags & DWK_CIE_TAGGED_STACK};
    for (size_t i = 0; i < DWKI_COUNT(present); i++)
        if (present[i])
            dwki_write_byte(out, (uint8_t)"zPLRSBG"[i]);
    dwki_write_byte(out, 0);
}

static void write_augmentation_data(dwk_writer *out, const dwk_cie_options *options)
{
    size_t length_field = out->size;
    dwki_write_byte(out, 0);
    if (!dwki_address_is_null(options->personality)) {
        dwki_write_byte(out, options->personality_encoding);
        dwki_write_pointer(out, options->personality_encoding, options->personality);
    }
    if (options->has_lsda)
        dwki_write_byte(out, options->lsda_encoding);
    dwki_write_byte(out, options->address_encoding);
    dwki_patch_unsigned(out, length_field, out->size - length_field - 1, 1);
}

static void write_cie_header(dwk_writer *out, const dwk_cie_options *options,
                             const dwk_cfi_params *params, uint32_t column)
{
    unsigned version = column > UINT8_MAX ? 3 : 1;
    if (options->debug_frame && out->encoding.version >= 3)
        version = out->encoding.version == 3 ? 3 : 4;
    dwki_write_unsigned(out, options->debug_frame ? UINT64_MAX : 0,
                        record_offset_size(out, options->debug_frame));
    dwki_write_byte(out, version);
    write_augmentation_letters(out, options);
    if (version == 4) {
        dwki_write_byte(out, out->encoding.address_size);
        dwki_write_byte(out, 0);
    }
    dwki_write_uleb128(out, params->code_alignment);
    dwki_write_sleb128(out, params->data_alignment);
    if (version == 1)
        dwki_write_byte(out, column);
    else
        dwki_write_uleb128(out, column);
    if (!options->debug_frame)
        write_augmentation_data(out, options);
}

dwk_status dwk_cie_write(dwk_writer *out, const dwk_cie_options *options, dwk_written_cie *cie,
                         dwk_error *error)
{
    dwk_cie_options known;
    *cie = (dwk_written_cie){.offset = out->size, .cfa_register_ = DWK_NO_REGISTER};
    if (!dwki_writer_options(out, &known, sizeof known, options) || !check_cie_options(out, &known))
        return dwk_writer_status(out, error);
    dwk_cfi_params params = {.arch = known.arch,
                             .address_size = out->encoding.address_size,
                             .big_endian = out->encoding.big_endian,
                             .address_encoding = known.address_encoding,
                             .code_alignment = known.code_alignment,
                             .data_alignment = known.data_alignment};
    cie->params_ = dwk_cfi_params_resolve(&params);
    cie->lsda_encoding_ = known.has_lsda ? known.lsda_encoding : DWK_EH_PE_omit;
    cie->debug_frame_ = known.debug_frame;

    const dwk_abi *abi = dwk_arch_abi(known.arch);
    uint32_t column = known.has_return_column ? known.return_column : abi->return_column;
    dwk_fde_writer rules = begin_record(out, cie);
    write_cie_header(out, &known, &cie->params_, column);
    rules.written_ = out->size;
    if (!known.simple)
        dwk_fde_cfa(&rules, 0, abi->stack_pointer, abi->initial_cfa_offset);
    if (!known.simple && abi->return_address_offset != 0)
        dwk_fde_saved(&rules, 0, abi->return_column, abi->return_address_offset);
    for (size_t i = 0; i < known.initial_count; i++)
        dwk_fde_insn(&rules, 0, &known.initial[i]);
    cie->cfa_offset_ = rules.cfa_offset;
    cie->cfa_register_ = rules.cfa_register_;
    cie->written_ = true;
    return dwk_fde_end(&rules, error);
}

static void write_lsda_pointer(dwk_writer *out, uint8_t encoding, const dwk_address *lsda)
{
    if (encoding == DWK_EH_PE_omit) {
        dwki_write_byte(out, 0);
        return;
    }
    dwki_write_byte(out, dwki_written_pointer_size(out, encoding));
    dwki_write_optional_pointer(out, encoding, lsda ? *lsda : (dwk_address){0, NULL});
}

dwk_fde_writer dwk_fde_begin(dwk_writer *out, const dwk_written_cie *cie, dwk_address start,
                             uint64_t size, const dwk_address *lsda)
{
    uint64_t last = dwki_address_mask(out->encoding.address_size);
    if (!cie->written_ || cie->offset >= out->size)
        dwki_misuse(out, "the CIE was not written to this section", cie->offset);
    if (lsda && cie->lsda_encoding_ == DWK_EH_PE_omit)
        dwki_misuse(out, "the CIE does not allow an LSDA", lsda->value);
    if (start.value > last || size > last - start.value)
        dwki_writer_fail(out, DWK_E_OVERFLOW, "a function ends past the last address", size);

    dwk_fde_writer fde = begin_record(out, cie);
    if (cie->debug_frame_)
        dwk_write_offset(out, ".debug_frame", cie->offset);
    else
        dwk_write_unsigned(out, out->size - cie->offset, 4);
    uint8_t encoding = cie->params_.address_encoding;
    dwki_write_pointer(out, encoding, start);
    dwki_write_pointer(out, encoding & (uint8_t)~DWK_EH_PE_pcrel, (dwk_address){size, NULL});
    if (!cie->debug_frame_)
        write_lsda_pointer(out, cie->lsda_encoding_, lsda);
    fde.location_ = start.value;
    fde.end_ = start.value + size;
    fde.written_ = out->size;
    return fde;
}
