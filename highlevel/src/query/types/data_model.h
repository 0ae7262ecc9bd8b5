/* How each architecture's System V ABI lays out scalars, where DWARF does not say. */
#ifndef DWKI_QUERY_DATA_MODEL_H
#define DWKI_QUERY_DATA_MODEL_H

#include <dwarf/highlevel/die.h>
#include <dwarf/lowlevel/eval.h>

typedef struct dwki_data_model {
    uint8_t scalar_alignment; /* the most that up to 12 bytes need; 0 if the ABI is not known */
    uint8_t wide_alignment;   /* the same for larger scalars */
    uint8_t vector_alignment; /* the same for vectors */
    uint8_t long_double;      /* DWK_FLOAT_*, where it has more than 8 bytes */
    /* The lowest bit of a code address may be set, as for Thumb. The C++ ABI then marks a pointer
     * to a virtual method in its adjustment. */
    bool has_odd_code_addresses;
} dwki_data_model;

/* Never NULL. */
const dwki_data_model *dwki_data_model_of(const dwk_context *file);

#endif
