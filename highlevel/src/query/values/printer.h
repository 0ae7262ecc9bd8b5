/* Writing a datum as text. print.c has the limits and structures, print_scalars.c the numbers and
 * pointers, print_arrays.c the lists, and print_text.c the strings. */
#ifndef DWKI_QUERY_PRINTER_H
#define DWKI_QUERY_PRINTER_H

#include "query/values/datum.h"

#include <dwki/text.h>

typedef struct dwki_value_printer {
    dwki_text text;
    dwk_datum_print_options options;
    uint64_t parts_left;
    uint64_t search_left; /* bytes that may still be compared in looking for repeats */
    unsigned depth;
    bool in_reference;
    dwk_error first_failure;
    dwki_reading reading;
} dwki_value_printer;

/* False once the limit on parts is reached, or the sink has refused. */
static inline bool dwki_print_has_room(const dwki_value_printer *out)
{
    return out->parts_left > 0 && !out->text.failed;
}

void dwki_print_datum(dwki_value_printer *out, const dwk_datum *datum);

/* Writes why a part has no value, unless `status` is DWK_OK. */
void dwki_print_outcome(dwki_value_printer *out, dwk_status status);

/* These leave it to the caller to write a status other than DWK_OK. */
dwk_status dwki_print_scalar(dwki_value_printer *out, const dwk_datum *datum);
dwk_status dwki_print_array(dwki_value_printer *out, const dwk_datum *datum);

/* How the characters of one type are written. */
typedef struct dwki_text_style {
    unsigned size; /* 1, 2 or 4 */
    bool big_endian;
    bool is_utf8; /* else bytes past ASCII are written in octal */
    char prefix;  /* or 0 */
} dwki_text_style;

dwk_status dwki_text_style_of(const dwk_datum *character, dwki_text_style *style,
                              dwki_reading *reading);

/* As `'a'` or `L'é'`. */
void dwki_print_character(dwki_value_printer *out, const dwki_text_style *style, uint32_t code);

/* The string that starts with `first` and ends with a zero. */
dwk_status dwki_print_c_string(dwki_value_printer *out, const dwk_datum *first);

/* One row of characters that follow one another. DWK_NOT_FOUND, with nothing written, if only some
 * of them have values. */
dwk_status dwki_print_text(dwki_value_printer *out, const dwk_datum *array, const dwk_datum *first,
                           uint64_t count);

enum {
    DWKI_FOLDED_REPEATS = 10, /* a longer run is folded, and counts as this many elements */
};

/* How many of `count` items of `size` bytes, which follow one another, equal the first. */
uint64_t dwki_count_repeats(dwki_value_printer *out, const dwk_datum *datum, dwk_datum_place first,
                            uint64_t size, uint64_t count);

/* Whether that count may have stopped short for the limit. */
bool dwki_search_is_spent(const dwki_value_printer *out);

void dwki_print_repeats(dwki_value_printer *out, uint64_t count);

#endif
