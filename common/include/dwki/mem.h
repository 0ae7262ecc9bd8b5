/* The four C library functions that freestanding code may call. */
#ifndef DWKI_MEM_H
#define DWKI_MEM_H

/* Clang calls itself hosted even for a target that has no C library, such as wasm32. */
#ifdef __has_include
#if !__has_include(<string.h>)
#define DWKI_NO_STRING_H
#endif
#endif

#if __STDC_HOSTED__ && !defined(DWKI_NO_STRING_H)
#include <string.h>
#else
#include <stddef.h>
void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
#endif

#endif
