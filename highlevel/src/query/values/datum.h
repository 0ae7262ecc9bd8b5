/* The insides of the value layer.
 *
 * datum.c makes a datum and tells its kind. members.c and arrays.c lead to its parts, with
 * sequences.c for the structures that stand for arrays. bytes.c and numbers.c read it. dynamic.c
 * evaluates the attributes that depend on the object. The printer has a header of its own. */
#ifndef DWKI_QUERY_DATUM_H
#define DWKI_QUERY_DATUM_H

#include "query/types/types_internal.h"
#include "query/variables/frame_eval.h"

#include <dwki/mem.h>

/* The private fields of a dwk_datum:
 *   bare_        its type, peeled and, if possible, complete
 *   place_       in `variable_`, or in memory if that has no unit; nowhere if it has `gaps_`.
 *                `held_` keeps the `held_size_` bytes of a small variable that has no address
 *   record_      the place of the structure around it, whose members its bounds may name
 *   bit_size_    of a bit-field or a packed element, or else 0
 *   length_      for a pointer to a string and for that string, a length from outside plus 1, or 0
 *   convention_  of a slice, its row in sequences.c */

/* A `length_` that says that the type may give 0 for a length that it does not know. */
#define DWKI_LENGTH_IF_STATED UINT64_MAX

/* One public call in progress. */
typedef struct dwki_reading {
    dwki_eval_budget budget;
    dwki_memory_watch watch;
    dwk_error error;
} dwki_reading;

static inline void dwki_reading_begin(dwki_reading *reading, const dwk_die *any)
{
    reading->budget = (dwki_eval_budget){0};
    reading->watch = dwki_die_watch(any);
}

static inline dwk_status dwki_reading_end(dwki_reading *reading, dwk_status status,
                                          dwk_error *error)
{
    status = dwki_watch_end(reading->watch, status, &reading->error);
    if (status < 0 && error)
        *error = reading->error;
    return status;
}

/* Fails with DWK_E_UNAVAILABLE for one of `gaps`. */
dwk_status dwki_fail_gap(dwki_reading *reading, uint32_t gaps);

/* What the printer writes for one of `gaps`. */
const char *dwki_gap_text(uint32_t gaps);

static inline dwki_eval_scope dwki_datum_scope(const dwk_datum *datum, dwki_reading *reading)
{
    return (dwki_eval_scope){datum->program_, datum->frame_, NULL, &reading->budget};
}

static inline const dwk_encoding *dwki_datum_encoding(const dwk_datum *datum)
{
    return &dwk_unit_get_info(datum->bare_.unit)->encoding;
}

static inline uint32_t dwki_datum_traits(const dwk_datum *datum)
{
    return dwki_unit_language(datum->bare_.unit).traits;
}

static inline bool dwki_is_in_memory(const dwk_datum_place *place)
{
    return !place->variable_.unit && place->gaps_ == 0;
}

/* `bits` may be a negative number. */
static inline dwk_datum_place dwki_place_moved(dwk_datum_place place, uint64_t bits)
{
    bits += place.bit_;
    place.offset_ += dwki_extend(bits / 8, 61, true);
    place.bit_ = (uint8_t)(bits % 8);
    return place;
}

/* datum.c */

/* An object of `type` at `place`, in the program and frame of `from`, which may be `datum`. */
dwk_status dwki_datum_make(const dwk_datum *from, const dwk_die *type, dwk_datum_place place,
                           dwk_datum *datum, dwki_reading *reading);

/* Whether a type is that of a character of any width. */
bool dwki_is_character_type(const dwk_die *type);

/* Of a datum of the kind DWK_DATUM_CHARACTER: the letter that C writes before it, or 0. */
char dwki_character_prefix(const dwk_datum *character);

dwk_status dwki_datum_pointee(const dwk_datum *pointer, dwk_datum *pointee, dwki_reading *reading);

/* Where a pointer points, even if that is 0. */
dwk_status dwki_pointer_target(const dwk_datum *pointer, dwk_datum_place *place,
                               dwki_reading *reading);

/* dynamic.c */

/* An attribute of `die` that is a constant, an expression or a reference to a variable.
 * DWK_NOT_FOUND if it cannot be told. */
dwk_status dwki_attr_number(const dwki_eval_scope *scope, const dwk_die *die, const dwk_attr *attr,
                            uint64_t *number, dwk_error *error);

/* Resolves the bounds of types for one datum. */
typedef struct dwki_datum_bounds {
    dwki_bounds bounds;
    const dwk_datum *datum;
    const uint64_t *initial;
    dwki_reading *reading;
} dwki_datum_bounds;

void dwki_datum_bounds_begin(dwki_datum_bounds *resolver, const dwk_datum *datum,
                             dwki_reading *reading);

/* Where the data is, through any descriptor that `bare_` describes. */
dwk_status dwki_datum_data(const dwk_datum *datum, dwk_datum_place *place, dwki_reading *reading);

/* The place of a DWK_MEMBER_DYNAMIC member. */
dwk_status dwki_dynamic_member_place(const dwk_datum *whole, const dwk_member *member,
                                     dwk_datum_place *place, dwki_reading *reading);

/* bytes.c */

/* Reads from the byte that `place` is in, in the program and frame of `datum`. `bytes->offset` is
 * not used. */
dwk_status dwki_place_read(const dwk_datum *datum, const dwk_datum_place *place,
                           dwk_variable_bytes *bytes, dwki_reading *reading);

dwk_status dwki_datum_size(const dwk_datum *datum, uint64_t *size, dwki_reading *reading);

/* members.c */

dwk_status dwki_datum_member(const dwk_datum *whole, const dwk_member *member, dwk_datum *value,
                             dwki_reading *reading);
dwk_status dwki_datum_member_next(dwk_datum_iter *iter, dwk_member *member, dwk_datum *value,
                                  dwki_reading *reading);

/* A member of the type itself: not of a base class or a variant. */
dwk_status dwki_type_own_member(const dwk_die *type, const char *name, dwk_member *member,
                                dwk_error *error);
dwk_status dwki_datum_own_member(const dwk_datum *whole, const char *name, dwk_datum *value,
                                 dwki_reading *reading);

dwk_status dwki_datum_variant(const dwk_datum *datum, dwk_variant *variant, dwki_reading *reading);

/* arrays.c */

enum {
    DWKI_MAX_RANK = 16,
};

/* An array or slice as it is now. */
typedef struct dwki_array_shape {
    dwk_datum first; /* the element at the lower bounds, which may not exist */
    size_t rank;
    bool is_by_column;
    bool is_dense; /* the elements follow one another in the order of `is_by_column` */
    uint64_t element_bits;
    dwk_dimension dimensions[DWKI_MAX_RANK];
    uint64_t strides[DWKI_MAX_RANK]; /* in bits; may be negative */
} dwki_array_shape;

dwk_status dwki_datum_shape(const dwk_datum *datum, dwki_array_shape *shape, dwki_reading *reading);

/* The same for the array type `array->bare_`, whose elements start at `data`. */
dwk_status dwki_array_shape_at(const dwk_datum *array, dwk_datum_place data,
                               dwki_array_shape *shape, dwki_reading *reading);

/* Makes `shape->first` into one row of `count` elements. */
dwk_status dwki_shape_of_row(dwki_array_shape *shape, uint64_t count, dwki_reading *reading);

/* Whether a bare array or string type has characters for elements. */
bool dwki_has_characters(const dwk_die *array);

/* sequences.c */

/* Makes a structure a slice, if it is one by a convention of its language. */
void dwki_recognise_slice(dwk_datum *structure);
dwk_status dwki_slice_shape(const dwk_datum *slice, dwki_array_shape *shape, dwki_reading *reading);

/* numbers.c */

/* Up to 128 bits, extended to that. */
typedef struct dwki_number {
    uint64_t low;
    uint64_t high;
    bool is_negative;
} dwki_number;

/* `width` bits at a place, as an unsigned number. DWK_NOT_FOUND for over 128. */
dwk_status dwki_place_bits(const dwk_datum *datum, const dwk_datum_place *place, uint64_t width,
                           bool big_endian, dwki_number *number, dwki_reading *reading);

/* The number of any scalar that is stored as an integer, and how it is stored. */
dwk_status dwki_datum_integer(const dwk_datum *datum, dwki_scalar_type *scalar, dwki_number *number,
                              dwki_reading *reading);

/* Its low 64 bits. */
dwk_status dwki_datum_word(const dwk_datum *datum, uint64_t *word, dwki_reading *reading);

typedef struct dwki_real {
    long double value;
    int digits; /* that tell any two values of its type apart, as far as the host can */
} dwki_real;

/* A real, or part 0 or 1 of a complex number. DWK_NOT_FOUND for a format that is not known. */
dwk_status dwki_datum_real(const dwk_datum *datum, unsigned part, dwki_real *real,
                           dwki_reading *reading);

#endif
