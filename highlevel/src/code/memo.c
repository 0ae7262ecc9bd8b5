/* An instruction's length is not known before it is decoded, so two tables guess: its first two
 * bytes give the size of its opcode, and its opcode gives its own size and its key's. Keys are
 * compared in full, so a wrong guess is only a miss. */
#include "code/memo.h"

#include <dwki/mem.h>

enum {
    WINDOW_SIZE = 16, /* an instruction is shorter, which leaves a key's last byte for its sizes */
    LEAST_ENTRY_BITS = 6,
    MOST_ENTRY_BITS = 15,
    MOST_GUESS_BITS = 18,
};

typedef union code_window {
    uint8_t bytes[WINDOW_SIZE];
    uint64_t words[2];
} code_window;

typedef struct memo_entry {
    code_window key;
    dwki_instruction insn;
} memo_entry;

struct dwki_decode_memo {
    code_window masks[WINDOW_SIZE]; /* each selects so many bytes */
    unsigned entry_bits, guess_mask;
    uint8_t *opcode_ends; /* the offsets of their last bytes */
    uint8_t *sizes;       /* an instruction's, plus 16 times its key's */
    memo_entry entries[];
};

dwki_decode_memo *dwki_memo_create(dwki_memory *memory, const dwki_machine *machine,
                                   size_t function_count)
{
    if (!machine->gives_layouts)
        return NULL;
    unsigned entry_bits = LEAST_ENTRY_BITS;
    while (entry_bits < MOST_ENTRY_BITS && (size_t)1 << entry_bits >> 1 < function_count)
        entry_bits++;
    unsigned guess_bits = entry_bits + 6 < MOST_GUESS_BITS ? entry_bits + 6 : MOST_GUESS_BITS;
    size_t guesses_at = sizeof(dwki_decode_memo) + (sizeof(memo_entry) << entry_bits);
    size_t size = guesses_at + ((size_t)2 << guess_bits);
    dwki_decode_memo *memo = dwki_allocate_spare(memory, size);
    if (!memo)
        return NULL;
    memset(memo, 0, size);
    memo->entry_bits = entry_bits;
    memo->guess_mask = (1u << guess_bits) - 1;
    memo->opcode_ends = (uint8_t *)memo + guesses_at;
    memo->sizes = memo->opcode_ends + ((size_t)1 << guess_bits);
    for (size_t i = 0; i < WINDOW_SIZE; i++)
        memset(memo->masks[i].bytes, UINT8_MAX, i);
    return memo;
}

/* 16 bytes that start with `code`: its own or, if it has fewer, a copy in `spare`. */
static inline const uint8_t *window_of(dwk_bytes code, code_window *spare)
{
    if (DWKI_LIKELY(code.size >= WINDOW_SIZE))
        return code.data;
    *spare = (code_window){{0}};
    return memcpy(spare->bytes, code.data, code.size);
}

static inline uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline size_t slot_of(uint64_t word, unsigned bits)
{
    return (size_t)(word * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

static inline uint8_t *guessed_opcode_end(const dwki_decode_memo *memo, const uint8_t *window)
{
    return &memo->opcode_ends[((unsigned)window[0] << 8 | window[1]) & memo->guess_mask];
}

/* Opcodes that differ only in their last byte are neighbours, and so share lines of the cache. */
static inline uint8_t *guessed_sizes(const dwki_decode_memo *memo, const uint8_t *window,
                                     unsigned last)
{
    size_t group = slot_of(word_at(window) & memo->masks[last].words[0], MOST_GUESS_BITS);
    return &memo->sizes[(group + window[last]) & memo->guess_mask];
}

static inline code_window key_of(const dwki_decode_memo *memo, const uint8_t *window, uint8_t sizes)
{
    static const code_window last_byte = {.bytes[WINDOW_SIZE - 1] = 1};
    const uint64_t *mask = memo->masks[sizes >> 4].words;
    return (code_window){.words = {word_at(window) & mask[0],
                                   (word_at(window + 8) & mask[1]) | sizes * last_byte.words[1]}};
}

static inline size_t entry_of(const dwki_decode_memo *memo, code_window key)
{
    return slot_of(key.words[0] + key.words[1] * 31, memo->entry_bits);
}

/* It reads four bytes, whatever the field's size. */
static inline int32_t field_of(const uint8_t *window, dwki_key_layout layout)
{
    const uint8_t *field = window + (layout.field ? layout.key_size : 0);
    int32_t wide = (int32_t)(field[0] | (uint32_t)field[1] << 8 | (uint32_t)field[2] << 16 |
                             (uint32_t)field[3] << 24);
    return layout.field_size == 4 ? wide : (int8_t)wide;
}

/* Decoders treat apart a distance of 0, which an unlinked object holds, and a jump to itself. */
static inline bool is_special_distance(const dwki_instruction *insn, int32_t field)
{
    return (insn->layout.field == DWKI_FIELD_DISTANCE) & ((field == 0) | (field == -insn->size));
}

bool dwki_memo_recall(const dwki_decode_memo *memo, dwk_bytes code, uint64_t address,
                      dwki_instruction *insn)
{
    code_window spare;
    const uint8_t *window = window_of(code, &spare);
    uint8_t sizes = *guessed_sizes(memo, window, *guessed_opcode_end(memo, window));
    uint8_t size = sizes & 15;
    code_window key = key_of(memo, window, sizes);
    const memo_entry *entry = &memo->entries[entry_of(memo, key)];
    if (size == 0 || size > code.size || entry->key.words[0] != key.words[0] ||
        entry->key.words[1] != key.words[1])
        return false;
    const dwki_instruction *known = &entry->insn;
    int32_t field = field_of(window, known->layout);
    uint64_t target = address + size + (uint64_t)field;
    *insn = *known;
    insn->address = address;
    insn->size = size; /* so that the next look-up need not wait for the entry */
    /* Masks in place of branches, which could not be predicted. The entry holds 0 for its field. */
    insn->target |= target & -(uint64_t)(known->layout.field == DWKI_FIELD_DISTANCE);
    insn->effects[0].sum.number |= field & -(known->layout.field == DWKI_FIELD_NUMBER);
    return !is_special_distance(known, field);
}

void dwki_memo_keep(dwki_decode_memo *memo, dwk_bytes code, const dwki_instruction *insn)
{
    dwki_key_layout layout = insn->layout;
    if (layout.key_size == 0 || (layout.field && layout.key_size + 4 > WINDOW_SIZE))
        return;
    code_window spare;
    const uint8_t *window = window_of(code, &spare);
    if (is_special_distance(insn, field_of(window, layout)))
        return;
    uint8_t sizes = (uint8_t)(insn->size | layout.key_size << 4);
    uint8_t last = (uint8_t)(layout.opcode_size - 1);
    *guessed_opcode_end(memo, window) = last;
    *guessed_sizes(memo, window, last) = sizes;
    code_window key = key_of(memo, window, sizes);
    memo_entry *entry = &memo->entries[entry_of(memo, key)];
    *entry = (memo_entry){key, *insn};
    if (layout.field == DWKI_FIELD_DISTANCE)
        entry->insn.target = 0;
    else if (layout.field == DWKI_FIELD_NUMBER)
        entry->insn.effects[0].sum.number = 0;
}
