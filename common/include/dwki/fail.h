/* Filling in errors and reading options. Freestanding, so every layer may include it. */
#ifndef DWKI_FAIL_H
#define DWKI_FAIL_H

#include <dwarf/lowlevel/base.h>

#define DWKI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function unless `call` gives DWK_OK. */
#define DWKI_TRY(call)                                                                             \
    do {                                                                                           \
        dwk_status tried_ = (call);                                                                \
        if (tried_ != DWK_OK)                                                                      \
            return tried_;                                                                         \
    } while (0)

#ifdef __GNUC__
#define DWKI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define DWKI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define DWKI_ALWAYS_INLINE static inline __attribute__((always_inline))
#define DWKI_NOINLINE __attribute__((noinline))
#else
#define DWKI_NOINLINE
#define DWKI_LIKELY(condition) (condition)
#define DWKI_UNLIKELY(condition) (condition)
#define DWKI_ALWAYS_INLINE static inline
#endif

static inline dwk_status dwki_fail(dwk_error *error, dwk_status status, const char *what)
{
    if (error)
        *error = (dwk_error){.status = status, .what = what};
    return status;
}

static inline dwk_status dwki_fail_at(dwk_error *error, dwk_status status, const char *what,
                                      uint64_t offset)
{
    if (error)
        *error = (dwk_error){
            .status = status, .flags = DWK_ERROR_HAS_OFFSET, .what = what, .offset = offset};
    return status;
}

static inline dwk_status dwki_fail_value(dwk_error *error, dwk_status status, const char *what,
                                         uint64_t offset, uint64_t value)
{
    dwki_fail_at(error, status, what, offset);
    if (error) {
        error->flags |= DWK_ERROR_HAS_VALUE;
        error->value = value;
    }
    return status;
}

/* Reports a failure that was recorded earlier. */
static inline dwk_status dwki_fail_again(dwk_error *error, const dwk_error *recorded)
{
    if (error)
        *error = *recorded;
    return recorded->status;
}

/* Options whose `struct_size` was forgotten would all be ignored. `given` may be NULL. */
static inline dwk_status dwki_options_check(const void *given, dwk_error *error)
{
    return given && *(const size_t *)given < sizeof(size_t)
               ? dwki_fail(error, DWK_E_ARGUMENT, "the options' struct_size is not set")
               : DWK_OK;
}

/* Copies the fields that the caller's options have into `*known`, and zeroes the others. */
static inline void dwki_options_copy(void *known, size_t known_size, const void *given)
{
    size_t given_size = given ? *(const size_t *)given : 0;
    for (size_t i = 0; i < known_size; i++)
        ((unsigned char *)known)[i] = i < given_size ? ((const unsigned char *)given)[i] : 0;
}

/* The largest address of `size` bytes. */
static inline uint64_t dwki_address_mask(unsigned size)
{
    return size >= 8 ? UINT64_MAX : ((uint64_t)1 << (size * 8)) - 1;
}

#endif
