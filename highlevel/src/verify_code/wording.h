/* Places in the code, formulas and directives, as text. */
#ifndef DWKI_VERIFY_CODE_WORDING_H
#define DWKI_VERIFY_CODE_WORDING_H

#include "code/rules.h"
#include "verify/verifier.h"

#include <dwki/text.h>

/* A finding's message while it is written. It has room for two names. */
typedef struct dwki_code_message {
    dwki_text text;
    char buffer[1200];
} dwki_code_message;

dwki_text *dwki_message_begin(dwki_code_message *message);

/* Reports it as a finding about `address`, at its unwind entry or else in the code's section. */
void dwki_message_report(dwki_verifier *v, dwki_check check, uint64_t address,
                         dwki_code_message *message);

void dwki_message_report_in(dwki_verifier *v, dwki_check check, const dwk_unwind_entry *entry,
                            uint64_t address, dwki_code_message *message);

/* A name from the file, cut if it is long. */
void dwki_put_symbol_name(dwki_text *text, const char *name);

/* In an unlinked object, an address is shown as an offset in its section. */
void dwki_put_code_address(dwki_text *text, const dwk_context *context, uint64_t address);

/* "f+0x4 at 0x1004", or with no symbol "at 0x1004". */
void dwki_put_code_location(dwki_text *text, const dwk_context *context, uint64_t address);

void dwki_put_code_register(dwki_text *text, const dwki_machine *machine, unsigned reg);

/* A rule as <dwarf/highlevel/formula.h> spells it, less the register's name: "saved at [cfa - 16]".
 * For DWKI_THE_CFA it is whole: "cfa = rsp + 16". */
void dwki_put_code_rule(dwki_text *text, const dwki_machine *machine, unsigned reg,
                        dwki_saved_place place);

/* The same with the name. */
void dwki_put_whole_rule(dwki_text *text, const dwki_machine *machine, unsigned reg,
                         dwki_saved_place place);

/* The one directive that sets that rule, whatever the rule was before. True if it is an escape. */
bool dwki_put_directive(dwki_text *text, const dwki_machine *machine, unsigned reg,
                        dwki_saved_place place);

#endif
