/* The answer for one address, as GNU addr2line's text or as a line of JSON. */
#ifndef ADDR2LINE_OUTPUT_H
#define ADDR2LINE_OUTPUT_H

#include <dwarf/highlevel/address.h>

typedef struct output_style {
    bool addresses;
    bool functions;
    bool pretty;
    bool basenames;
    bool demangle;
    int demangling; /* libiberty's options */
    uint8_t address_size;
} output_style;

enum {
    FRAME_IS_STUB = 1 << 30 /* the names are those of what a PLT entry leads to */
};

/* What is printed of a dwk_source_frame. A batch holds very many. */
typedef struct found_frame {
    const char *function;
    const char *linkage_name;
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    uint32_t flags;
} found_frame;

typedef struct answer {
    uint64_t address; /* as it was asked */
    const found_frame *frames;
    size_t count;
} answer;

void print_text(const answer *found, const output_style *style);

void print_json(const answer *found, const output_style *style);

#endif
