/* Writes an LSDA. Its action records are padded to one size, so that each is found by its number
 * with no table of offsets. In all but huge functions that size is the least possible, two bytes.
 */
#include <dwarf/lowlevel/lsda_writer.h>

#include "pointers.h"

typedef struct clause_layout {
    unsigned filter_size;
    unsigned link_size;
} clause_layout;

/* The distance from a clause's link to the start of the clause that it names. */
static int64_t clause_link(const dwk_lsda_options *options, size_t index, clause_layout layout)
{
    uint64_t next = options->clauses[index].next;
    uint64_t back = (index + 1 - next) * (layout.filter_size + layout.link_size);
    return next == 0 ? 0 : -(int64_t)(back + layout.filter_size);
}

static clause_layout lay_out_clauses(const dwk_lsda_options *options)
{
    clause_layout layout = {1, 1};
    for (size_t i = 0; i < options->clause_count; i++)
        if (dwki_sleb128_size(options->clauses[i].filter) > layout.filter_size)
            layout.filter_size = dwki_sleb128_size(options->clauses[i].filter);
    for (size_t i = 0; i < options->clause_count;) {
        if (dwki_sleb128_size(clause_link(options, i, layout)) <= layout.link_size) {
            i++;
        } else {
            layout.link_size++;
            i = 0;
        }
    }
    return layout;
}

static bool is_specification(const dwk_lsda_options *options, uint64_t offset)
{
    dwk_reader reader = dwk_reader_begin(options->specifications, false);
    dwk_reader_seek(&reader, offset);
    for (uint64_t type; (type = dwk_read_uleb128(&reader)) != 0;)
        if (type > options->type_count)
            return false;
    return dwk_reader_ok(&reader);
}

static bool check_clauses(dwk_writer *out, const dwk_lsda_options *options)
{
    for (size_t i = 0; i < options->clause_count; i++) {
        int64_t filter = options->clauses[i].filter;
        if (options->clauses[i].next > i)
            return dwki_misuse(out, "a clause's next is not an earlier one", i + 1);
        if (filter < 0 ? !is_specification(options, ~(uint64_t)filter)
                       : (uint64_t)filter > options->type_count)
            return dwki_misuse(out, "a clause names no type or specification", i + 1);
    }
    return true;
}

static bool check_calls(dwk_writer *out, const dwk_lsda_options *options)
{
    uint64_t covered = options->function;
    for (size_t i = 0; i < options->call_count; i++) {
        const dwk_lsda_call *call = &options->calls[i];
        if (call->range.begin < covered || call->range.end < call->range.begin)
            return dwki_misuse(out, "a call is out of order", call->range.begin);
        if (call->landing_pad != 0 ? call->landing_pad <= options->function : call->clause != 0)
            return dwki_misuse(out, "a landing pad is not past the function's start",
                               call->landing_pad);
        if (call->clause > options->clause_count)
            return dwki_misuse(out, "a call names no clause", call->clause);
        covered = call->range.end;
    }
    return true;
}

static void write_calls(dwk_writer *out, const dwk_lsda_options *options, unsigned clause_size)
{
    for (size_t i = 0; i < options->call_count; i++) {
        const dwk_lsda_call *call = &options->calls[i];
        dwki_write_uleb128(out, call->range.begin - options->function);
        dwki_write_uleb128(out, call->range.end - call->range.begin);
        dwki_write_uleb128(out, call->landing_pad ? call->landing_pad - options->function : 0);
        dwki_write_uleb128(out, call->clause ? (call->clause - 1) * clause_size + 1 : 0);
    }
}

dwk_status dwk_lsda_write(dwk_writer *out, const dwk_lsda_options *options, dwk_error *error)
{
    dwk_lsda_options known;
    if (!dwki_writer_options(out, &known, sizeof known, options) || !check_clauses(out, &known) ||
        !check_calls(out, &known))
        return dwk_writer_status(out, error);
    clause_layout layout = lay_out_clauses(&known);
    unsigned clause_size = layout.filter_size + layout.link_size;
    dwk_writer calls = dwk_writer_begin(NULL, 0, out->encoding);
    write_calls(&calls, &known, clause_size);

    dwki_write_byte(out, DWK_EH_PE_omit); /* landing pads count from the function's start */
    if (known.type_count > 0 || known.specifications.size > 0) {
        uint64_t type_size = dwki_written_pointer_size(out, known.type_encoding);
        dwki_write_byte(out, known.type_encoding);
        dwki_write_uleb128(out, 1 + dwki_uleb128_size(calls.size) + calls.size +
                                    known.clause_count * clause_size +
                                    known.type_count * type_size);
    } else {
        dwki_write_byte(out, DWK_EH_PE_omit);
    }
    dwki_write_byte(out, DWK_EH_PE_uleb128);
    dwki_write_uleb128(out, calls.size);
    write_calls(out, &known, clause_size);
    for (size_t i = 0; i < known.clause_count; i++) {
        dwki_write_padded_sleb128(out, known.clauses[i].filter, layout.filter_size);
        dwki_write_padded_sleb128(out, clause_link(&known, i, layout), layout.link_size);
    }
    for (size_t i = known.type_count; i-- > 0;)
        dwki_write_optional_pointer(out, known.type_encoding, known.types[i]);
    dwk_write_bytes(out, known.specifications);
    return dwk_writer_status(out, error);
}
