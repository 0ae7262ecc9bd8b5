/* Arrays as nested lists, with repeated elements folded. */
#include "query/values/printer.h"

enum {
    FIRST_SEARCH = 64, /* bytes, since most elements differ from the next */
    LARGEST_SEARCH = 2048,
    COST_OF_A_READ = 512, /* against the limit on bytes searched, for a read of a few */
};

typedef struct search_window {
    uint8_t data[LARGEST_SEARCH];
    uint8_t known[LARGEST_SEARCH];
} search_window;

/* How many of `size` bytes at two places are the same, and alike in having values, from the start.
 */
static uint64_t count_equal_bytes(dwki_value_printer *out, const dwk_datum *datum,
                                  dwk_datum_place left, dwk_datum_place right, uint64_t size)
{
    search_window a, b;
    uint64_t done = 0;
    for (size_t step = FIRST_SEARCH; done < size; step = LARGEST_SEARCH) {
        size_t part = size - done < step ? (size_t)(size - done) : step, same = 0;
        dwk_variable_bytes first = {a.data, part, .known = a.known};
        dwk_variable_bytes second = {b.data, part, .known = b.known};
        dwk_datum_place here = dwki_place_moved(left, done * 8),
                        there = dwki_place_moved(right, done * 8);
        if (out->search_left < part ||
            dwki_place_read(datum, &here, &first, &out->reading) != DWK_OK ||
            dwki_place_read(datum, &there, &second, &out->reading) != DWK_OK ||
            (first.gaps | second.gaps) & DWK_GAP_IMPLICIT_POINTER)
            break;
        uint64_t cost = part < COST_OF_A_READ ? COST_OF_A_READ : part;
        out->search_left -= cost < out->search_left ? cost : out->search_left;
        if (memcmp(a.data, b.data, part) == 0 && memcmp(a.known, b.known, part) == 0)
            same = part;
        while (same < part && a.data[same] == b.data[same] && a.known[same] == b.known[same])
            same++;
        done += same;
        if (same < part)
            break;
    }
    return done;
}

uint64_t dwki_count_repeats(dwki_value_printer *out, const dwk_datum *datum, dwk_datum_place first,
                            uint64_t size, uint64_t count)
{
    if (size == 0)
        return count;
    uint64_t rest = count - 1 < UINT64_MAX / size ? (count - 1) * size : UINT64_MAX;
    return 1 + count_equal_bytes(out, datum, first, dwki_place_moved(first, size * 8), rest) / size;
}

bool dwki_search_is_spent(const dwki_value_printer *out)
{
    return out->search_left < LARGEST_SEARCH;
}

void dwki_print_repeats(dwki_value_printer *out, uint64_t count)
{
    DWKI_PUT(&out->text, " <repeats ");
    dwki_put_unsigned(&out->text, count);
    DWKI_PUT(&out->text, " times>");
}

/* An array's dimensions from the outermost list in. */
typedef struct array_listing {
    const dwk_datum *array;
    dwki_array_shape shape;
    bool is_reversed; /* the last index has the outermost list, as Fortran stores and prints them */
} array_listing;

static size_t axis_of(const array_listing *listing, size_t level)
{
    return listing->is_reversed ? listing->shape.rank - 1 - level : level;
}

static bool are_equal_elements(dwki_value_printer *out, const dwki_array_shape *shape,
                               dwk_datum_place left, dwk_datum_place right)
{
    uint64_t bits = shape->first.bit_size_ != 0 ? shape->first.bit_size_ : shape->element_bits;
    if (bits % 8 == 0 && left.bit_ == 0 && right.bit_ == 0)
        return count_equal_bytes(out, &shape->first, left, right, bits / 8) == bits / 8;
    dwki_number a, b;
    bool big_endian = dwki_datum_encoding(&shape->first)->big_endian;
    return dwki_place_bits(&shape->first, &left, bits, big_endian, &a, &out->reading) == DWK_OK &&
           dwki_place_bits(&shape->first, &right, bits, big_endian, &b, &out->reading) == DWK_OK &&
           a.low == b.low && a.high == b.high;
}

/* Compares two lists of one level, or past the last level two elements. */
static bool are_equal(dwki_value_printer *out, const array_listing *listing, size_t level,
                      dwk_datum_place left, dwk_datum_place right)
{
    if (out->search_left < COST_OF_A_READ)
        return false;
    out->search_left -= COST_OF_A_READ;
    if (level == listing->shape.rank)
        return are_equal_elements(out, &listing->shape, left, right);
    size_t axis = axis_of(listing, level);
    for (uint64_t i = 0; i < listing->shape.dimensions[axis].count; i++) {
        uint64_t bits = i * listing->shape.strides[axis];
        if (!are_equal(out, listing, level + 1, dwki_place_moved(left, bits),
                       dwki_place_moved(right, bits)))
            return false;
    }
    return true;
}

/* How many of the `count` items of a list from `first` on equal that one. */
static uint64_t count_run(dwki_value_printer *out, const array_listing *listing, size_t level,
                          dwk_datum_place first, uint64_t count)
{
    const dwki_array_shape *shape = &listing->shape;
    uint64_t stride = shape->strides[axis_of(listing, level)], run = 1;
    if (count <= DWKI_FOLDED_REPEATS)
        return 1;
    if (shape->is_dense && (shape->rank == 1 || shape->is_by_column == listing->is_reversed) &&
        stride % 8 == 0 && first.bit_ == 0)
        return dwki_count_repeats(out, &shape->first, first, stride / 8, count);
    while (run < count &&
           are_equal(out, listing, level + 1, first, dwki_place_moved(first, run * stride)))
        run++;
    return run;
}

static void print_item(dwki_value_printer *out, array_listing *listing, size_t level,
                       dwk_datum_place place);

static void print_list(dwki_value_printer *out, array_listing *listing, size_t level,
                       dwk_datum_place start)
{
    size_t axis = axis_of(listing, level);
    uint64_t count = listing->shape.dimensions[axis].count, done = 0, unfolded = 0;
    dwki_put_char(&out->text, '{');
    for (uint64_t shown = 0;
         done < count && shown < out->options.max_elements && dwki_print_has_room(out);) {
        dwk_datum_place place = dwki_place_moved(start, done * listing->shape.strides[axis]);
        uint64_t run =
            unfolded > 0 ? unfolded : count_run(out, listing, level, place, count - done);
        bool is_folded = run > DWKI_FOLDED_REPEATS;
        dwki_put(&out->text, done > 0 ? ", " : "");
        print_item(out, listing, level + 1, place);
        if (is_folded)
            dwki_print_repeats(out, run);
        unfolded = is_folded ? 0 : run - 1;
        done += is_folded ? run : 1;
        shown += is_folded ? DWKI_FOLDED_REPEATS : 1;
        /* The search may have stopped inside the run. */
        if (is_folded && dwki_search_is_spent(out))
            break;
    }
    dwki_put(&out->text, done < count ? "...}" : "}");
}

/* A list of one level, or past the last level an element. */
static void print_item(dwki_value_printer *out, array_listing *listing, size_t level,
                       dwk_datum_place place)
{
    dwki_array_shape *shape = &listing->shape;
    shape->first.place_ = place;
    if (level == shape->rank) {
        dwki_print_datum(out, &shape->first);
        return;
    }
    size_t axis = axis_of(listing, level);
    out->parts_left -= out->parts_left > 0;
    bool is_string = listing->array->is_text && level + 1 == shape->rank && place.bit_ == 0 &&
                     shape->strides[axis] == shape->element_bits && shape->element_bits % 8 == 0;
    dwk_status status = is_string ? dwki_print_text(out, listing->array, &shape->first,
                                                    shape->dimensions[axis].count)
                                  : DWK_NOT_FOUND;
    if (status == DWK_NOT_FOUND)
        print_list(out, listing, level, place);
    else
        dwki_print_outcome(out, status);
}

/* An array whose first element cannot be read most likely has a wild address. */
static dwk_status check_start(dwki_value_printer *out, const dwki_array_shape *shape)
{
    uint8_t byte;
    dwk_variable_bytes bytes = {.data = &byte, .size = 1};
    bool is_empty = shape->element_bits == 0;
    for (size_t i = 0; i < shape->rank; i++) {
        if (!shape->dimensions[i].is_known)
            return DWK_NOT_FOUND;
        is_empty = is_empty || shape->dimensions[i].count == 0;
    }
    if (is_empty || shape->first.place_.variable_.unit)
        return DWK_OK;
    DWKI_TRY(dwki_place_read(&shape->first, &shape->first.place_, &bytes, &out->reading));
    return bytes.gaps != 0 ? dwki_fail_gap(&out->reading, bytes.gaps) : DWK_OK;
}

dwk_status dwki_print_array(dwki_value_printer *out, const dwk_datum *datum)
{
    array_listing listing;
    listing.array = datum;
    DWKI_TRY(dwki_datum_shape(datum, &listing.shape, &out->reading));
    DWKI_TRY(check_start(out, &listing.shape));
    listing.is_reversed =
        listing.shape.is_by_column && dwki_datum_traits(datum) & DWKI_LANGUAGE_BY_COLUMN;
    print_item(out, &listing, 0, listing.shape.first.place_);
    return DWK_OK;
}
