/* What the dumper and the verifier need of exception tables beyond the public API. */
#ifndef DWKI_EXCEPTIONS_TABLES_H
#define DWKI_EXCEPTIONS_TABLES_H

#include <dwarf/highlevel/exceptions.h>

/* Whether the personality routine is known to read another layout than GCC's. */
bool dwki_exception_has_own_layout(const dwk_exception_table *table);

/* How many sites, actions and types a walk over all of a file's tables may visit: 2^20, and 16 for
 * each byte of the file. Sites share chains of actions and FDEs may share tables, so a small file
 * could otherwise ask for a quadratic amount of work. */
uint64_t dwki_exception_budget(const dwk_context *context);

/* Pays for one visit, or fails with DWK_E_LIMIT. */
dwk_status dwki_exception_spend(uint64_t *budget, dwk_error *error);

#endif
