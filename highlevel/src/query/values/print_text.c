/* Characters and strings of any width, quoted as in C and safe on a terminal. */
#include "query/values/printer.h"

enum {
    WINDOW_SIZE = 128,
    LONGEST_QUOTED_RUN = 32, /* a shorter one would take more room folded */
    FIRST_SURROGATE = 0xd800,
    FIRST_LOW_SURROGATE = 0xdc00,
    SURROGATES = 0x400, /* of each of the two kinds */
    FIRST_PAIRED_CODE = 0x10000,
    LAST_CODE = 0x10ffff,
};

dwk_status dwki_text_style_of(const dwk_datum *character, dwki_text_style *style,
                              dwki_reading *reading)
{
    dwki_scalar_type scalar = {.size = 1};
    if (character->type.unit)
        DWKI_TRY(dwki_scalar_type_read(&character->bare_, &scalar, &reading->error));
    /* A string of plain bytes is Rust's, Go's or of char8_t. */
    *style = (dwki_text_style){.size = (unsigned)scalar.size,
                               .big_endian = scalar.big_endian,
                               .is_utf8 = scalar.encoding == DWK_ATE_UTF ||
                                          scalar.encoding == DWK_ATE_unsigned};
    if (scalar.size == 1 && !style->is_utf8)
        style->is_utf8 = dwki_datum_traits(character) & DWKI_LANGUAGE_UTF8;
    if (scalar.size > 1)
        style->prefix = dwki_character_prefix(character);
    return scalar.size == 1 || scalar.size == 2 || scalar.size == 4 ? DWK_OK : DWK_NOT_FOUND;
}

static void put_byte(dwki_text *text, uint8_t byte, char quote)
{
    bool is_plain = byte >= ' ' && byte <= '~';
    if (!is_plain || byte == '\\' || byte == (uint8_t)quote)
        dwki_put_char(text, '\\');
    if (is_plain)
        dwki_put_char(text, (char)byte);
    else if (byte >= '\a' && byte <= '\r')
        dwki_put_char(text, "abtnvfr"[byte - '\a']);
    else
        for (int shift = 6; shift >= 0; shift -= 3)
            dwki_put_char(text, (char)('0' + (byte >> shift & 7)));
}

static void put_code(dwki_text *text, const dwki_text_style *style, uint32_t code, char quote)
{
    if (code < 0xa0 || style->size == 1) {
        put_byte(text, (uint8_t)code, quote);
    } else if (code > LAST_CODE || code - FIRST_SURROGATE < 2 * SURROGATES) {
        DWKI_PUT(text, "\\x{");
        dwki_put_hex_digits(text, code, 0);
        dwki_put_char(text, '}');
    } else {
        char utf8[5] = {0};
        unsigned size = code < 0x800 ? 2 : code < FIRST_PAIRED_CODE ? 3 : 4;
        for (unsigned i = size; --i > 0; code >>= 6)
            utf8[i] = (char)(0x80 | (code & 0x3f));
        utf8[0] = (char)(uint8_t)(0xff00U >> size | code);
        dwki_put_untrusted(text, utf8);
    }
}

static void open_quote(dwki_text *text, const dwki_text_style *style, char quote)
{
    if (style->prefix)
        dwki_put_char(text, style->prefix);
    dwki_put_char(text, quote);
}

void dwki_print_character(dwki_value_printer *out, const dwki_text_style *style, uint32_t code)
{
    open_quote(&out->text, style, '\'');
    put_code(&out->text, style, code, '\'');
    dwki_put_char(&out->text, '\'');
}

/* A string being read, through a window on its bytes. */
typedef struct string_reader {
    dwki_value_printer *out;
    const dwk_datum *first;
    dwki_text_style style;
    uint64_t count; /* of units; UINT64_MAX if a zero ends it */
    bool is_padded; /* zeros at its end are not part of it */
    uint64_t window_start;
    size_t window_size;
    uint32_t gaps; /* of the window */
    uint8_t data[WINDOW_SIZE], known[WINDOW_SIZE];
} string_reader;

/* False past the end, and for a unit that has no value. */
static bool read_unit(string_reader *string, uint64_t index, uint32_t *unit)
{
    unsigned size = string->style.size;
    if (index >= string->count)
        return false;
    if (index * size - string->window_start >= string->window_size) {
        uint64_t left = string->count - index;
        dwk_datum_place place = dwki_place_moved(string->first->place_, index * size * 8);
        string->window_start = index * size;
        string->window_size = left < WINDOW_SIZE / size ? (size_t)left * size : WINDOW_SIZE;
        dwk_variable_bytes bytes = {string->data, string->window_size, .known = string->known};
        if (dwki_place_read(string->first, &place, &bytes, &string->out->reading) != DWK_OK)
            bytes.gaps = DWK_GAP_UNAVAILABLE;
        string->gaps = bytes.gaps;
    }
    size_t at = (size_t)(index * size - string->window_start);
    *unit = 0;
    for (unsigned i = 0; i < size; i++) {
        if (string->known[at + i] != 0xff)
            return false;
        *unit = *unit << 8 | string->data[at + (string->style.big_endian ? i : size - 1 - i)];
    }
    return true;
}

/* Writes the character that starts with `unit`, and gives how many units it has. */
static unsigned put_character_at(string_reader *string, uint64_t index, uint32_t unit)
{
    dwki_text *text = &string->out->text;
    uint32_t next;
    if (string->style.size == 1 && string->style.is_utf8 && unit >= 0xc0) {
        char utf8[5] = {(char)unit};
        unsigned size = 1;
        while (size < 4 && read_unit(string, index + size, &next) && (next & 0xc0) == 0x80)
            utf8[size++] = (char)next;
        dwki_put_untrusted(text, utf8);
        return size;
    }
    bool is_pair = string->style.size == 2 && unit - FIRST_SURROGATE < SURROGATES &&
                   read_unit(string, index + 1, &next) && next - FIRST_LOW_SURROGATE < SURROGATES;
    if (is_pair)
        unit =
            FIRST_PAIRED_CODE + (unit - FIRST_SURROGATE) * SURROGATES + next - FIRST_LOW_SURROGATE;
    put_code(text, &string->style, unit, '"');
    return 1U + is_pair;
}

/* How many units from `index` on equal `unit`. */
static uint64_t count_run(string_reader *string, uint64_t index, uint32_t unit)
{
    uint64_t run = 1;
    uint32_t next;
    while (run <= LONGEST_QUOTED_RUN && read_unit(string, index + run, &next) && next == unit)
        run++;
    if (run <= LONGEST_QUOTED_RUN)
        return run;
    unsigned size = string->style.size;
    uint64_t last = index + run - 1;
    return run - 1 +
           dwki_count_repeats(string->out, string->first,
                              dwki_place_moved(string->first->place_, last * size * 8), size,
                              string->count - last);
}

/* `"ab", 'x' <repeats 40 times>, "cd"`. */
static void print_string(string_reader *string)
{
    dwki_value_printer *out = string->out;
    dwki_text *text = &out->text;
    bool is_quoted = false, has_ended = false, is_readable = true;
    uint64_t index = 0, run_end = 0;
    for (uint64_t shown = 0;;) {
        uint32_t unit = 0;
        has_ended = index >= string->count;
        is_readable = has_ended || read_unit(string, index, &unit);
        if (has_ended || !is_readable)
            break;
        if (index >= run_end && (unit != 0 || string->count != UINT64_MAX))
            run_end = index + count_run(string, index, unit);
        uint64_t run = run_end > index ? run_end - index : 0;
        has_ended = run == 0 || (unit == 0 && string->is_padded && index + run == string->count);
        if (has_ended || shown >= out->options.max_elements)
            break;
        bool is_folded = run > LONGEST_QUOTED_RUN;
        dwki_put(text, is_quoted && is_folded ? "\"" : "");
        dwki_put(text, index > 0 && (is_folded || !is_quoted) ? ", " : "");
        if (!is_quoted && !is_folded)
            open_quote(text, &string->style, '"');
        is_quoted = !is_folded;
        if (is_folded) {
            dwki_print_character(out, &string->style, unit);
            dwki_print_repeats(out, run);
        }
        index += is_folded ? run : put_character_at(string, index, unit);
        shown += is_folded ? DWKI_FOLDED_REPEATS : 1;
        /* The search may have stopped inside the run. */
        if (is_folded && dwki_search_is_spent(out))
            shown = out->options.max_elements;
    }
    if (index == 0 && is_readable)
        open_quote(text, &string->style, '"');
    dwki_put(text, is_quoted || (index == 0 && is_readable) ? "\"" : "");
    dwki_put(text, !is_readable ? dwki_gap_text(string->gaps) : has_ended ? "" : "...");
}

static dwk_status begin_string(string_reader *string, dwki_value_printer *out,
                               const dwk_datum *first, uint64_t count)
{
    *string = (string_reader){.out = out, .first = first, .count = count};
    return dwki_text_style_of(first, &string->style, &out->reading);
}

dwk_status dwki_print_c_string(dwki_value_printer *out, const dwk_datum *first)
{
    string_reader string;
    DWKI_TRY(begin_string(&string, out, first, UINT64_MAX));
    print_string(&string);
    return DWK_OK;
}

dwk_status dwki_print_text(dwki_value_printer *out, const dwk_datum *array, const dwk_datum *first,
                           uint64_t count)
{
    string_reader string;
    uint32_t unit;
    DWKI_TRY(begin_string(&string, out, first, count - (count == UINT64_MAX)));
    for (uint64_t i = 0; first->place_.variable_.unit && i < count && i < out->options.max_elements;
         i++)
        if (!read_unit(&string, i, &unit))
            return DWK_NOT_FOUND;
    string.is_padded = array->bare_.tag == DWK_TAG_array_type;
    print_string(&string);
    return DWK_OK;
}
