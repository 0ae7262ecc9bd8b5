/* Here the header's inline calls become exported functions. */
#define DWK_INLINE DWK_API extern inline
#include <dwarf/lowlevel/reader.h>

#include <dwki/fail.h>

static const char *failure_text(dwk_status status)
{
    switch (status) {
    case DWK_E_TRUNCATED: return "data is cut short";
    case DWK_E_OVERFLOW: return "number is too large";
    case DWK_E_UNSUPPORTED: return "unsupported size or encoding";
    default: return "invalid value";
    }
}

dwk_status dwk_reader_status(const dwk_reader *reader, dwk_error *error)
{
    if (dwk_reader_ok(reader))
        return DWK_OK;
    return dwki_fail_at(error, reader->status_, failure_text(reader->status_), reader->position_);
}
