/* File names, handled in the caller's buffers. */
#ifndef DWKI_PATHS_H
#define DWKI_PATHS_H

#include <stdbool.h>
#include <stddef.h>

/* A NULL-terminated list of strings, to be joined. */
#define DWKI_PARTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Writes the strings of such a list, joined. False if they do not fit. */
bool dwki_join_path(char *path, size_t size, const char *const *parts);

/* What follows the last slash or backslash. */
const char *dwki_base_name(const char *path);

/* Leaves the directory with its last slash, or "" if the path has none. */
void dwki_cut_to_directory(char *path);

#endif
