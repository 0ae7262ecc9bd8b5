/* The switch for the verifier's shortcuts: passing plain DIEs undecoded, leaving out rules that an
 * abbreviation settles, remembering expressions that have passed and instructions that were
 * decoded, and comparing plain unwind rules with code only after a change. A test runs with and
 * without them, and compares the findings. */
#ifndef DWKI_VERIFY_SHORTCUTS_H
#define DWKI_VERIFY_SHORTCUTS_H

/* A private flag of dwk_verify_options. */
#define DWKI_VERIFY_NO_SHORTCUTS 0x80000000u

#endif
