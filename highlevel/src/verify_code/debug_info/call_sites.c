/* A call site must be at a call, and a direct call must go to the function that it names. */
#include "verify_code/debug_info/audit.h"

#include <dwarf/object/stubs.h>

#include <string.h>

enum {
    MAX_THUNKS = 3,
    THUNK_INSTRUCTIONS = 6,
};

/* The function that a site names. */
typedef struct named_callee {
    dwk_die die;
    const char *name;
    const char *linkage_name; /* or NULL */
} named_callee;

/* Whether `symbol` is `name`, but for what compilers and linkers add: a clone's `.part.0`, a
 * version, mold's `$plt`, or the affixes of a wrapper, a veneer or an internal alias such as
 * `__GI_`. */
static bool is_variant_of(const char *symbol, const char *name)
{
    size_t length = strcspn(name, ".@");
    if (strncmp(symbol, name, length) == 0 && strchr(".@$", symbol[length]))
        return true;
    const char *inside = length > 0 && strncmp(symbol, "__", 2) == 0 ? strstr(symbol, name) : NULL;
    return inside && inside > symbol && inside[-1] == '_' && strchr("._@", inside[length]);
}

/* A mangled symbol holds the plain name. That is all that a local function's DIE has, and GCC gives
 * a constructor's DIE a linkage name that no symbol has. Operators and templates' arguments are
 * spelled otherwise, so an operator may be any symbol. */
static bool may_mangle(const char *symbol, const named_callee *callee)
{
    const char *name = callee->name + (callee->name[0] == '~');
    size_t length = strcspn(name, "<[");
    if (strncmp(name, "operator", 8) == 0 || length == 0)
        return true;
    for (const char *at = symbol; (at = strchr(at, name[0])); at++)
        if (strncmp(at, name, length) == 0)
            return true;
    return false;
}

static bool differ_in_structor_kind(const char *symbol, const char *linkage_name)
{
    size_t same = 0;
    while (symbol[same] && symbol[same] == linkage_name[same])
        same++;
    return same > 0 && strchr("CDI", symbol[same - 1]);
}

static bool names_callee(const dwki_audit *a, const char *symbol, const named_callee *callee)
{
    if (is_variant_of(symbol, callee->name) ||
        (callee->linkage_name && (is_variant_of(symbol, callee->linkage_name) ||
                                  differ_in_structor_kind(symbol, callee->linkage_name))))
        return true;
    /* With line tables alone, Clang omits a declaration's other name, as `fopen64` is of `fopen`.
     */
    bool may_differ = a->language != DWK_LNAME_C ||
                      (!a->by_gcc && dwk_die_has_attr(&callee->die, DWK_AT_declaration));
    return may_differ && !callee->linkage_name && may_mangle(symbol, callee);
}

/* Where a function that only adjusts its arguments goes on to, or 0. */
static uint64_t thunk_target(dwki_audit *a, uint64_t address)
{
    const dwki_code_extent *extent = dwki_program_extent_at(a->program, address);
    const dwki_code_function *f = a->decoded;
    if (!extent || extent->range.begin != address || !dwki_audit_decode(a, extent))
        return 0;
    for (size_t i = 0; i < f->steps.count && i < THUNK_INSTRUCTIONS; i++)
        if (f->steps.items[i].insn.flow > DWKI_PADDING)
            return dwki_jumps_out(f, &f->steps.items[i].insn) ? f->steps.items[i].insn.target : 0;
    return 0;
}

/* The name of a function at `address` if it is surely not the callee; otherwise NULL. */
static const char *other_function_at(dwki_audit *a, uint64_t address, const named_callee *callee)
{
    const dwki_code_program *program = a->program;
    if (dwki_audit_ok(a, dwk_die_covers(&callee->die, address, NULL)))
        return NULL;
    const char *other = NULL;
    if (dwki_audit_is_stub(a, address) &&
        dwki_audit_ok(a, dwk_object_stub_at(program->object, address, &other, NULL)))
        return names_callee(a, other, callee) ? NULL : other;
    other = NULL;
    size_t end = dwki_count_up_to(program->symbols.items, program->symbols.count,
                                  sizeof(dwk_symbol), offsetof(dwk_symbol, address), address);
    for (; end > 0 && program->symbols.items[end - 1].address == address; end--) {
        other = program->symbols.items[end - 1].name;
        if (!dwki_audit_spend(a, 1) || names_callee(a, other, callee))
            return NULL;
    }
    return other;
}

static void check_target(dwki_audit *a, const dwk_die *site, const dwki_body_step *call,
                         const dwk_die *origin)
{
    named_callee callee = {*origin, NULL, NULL};
    if (!call->has_target || !dwki_verify_wants(a->v, DWKI_CHECK_CODE_CALL_SITE_TARGET) ||
        origin->tag != DWK_TAG_subprogram ||
        !dwki_audit_ok(a, dwk_die_name(origin, &callee.name, NULL)))
        return;
    if (!dwki_audit_ok(a, dwk_die_linkage_name(origin, &callee.linkage_name, NULL)))
        callee.linkage_name = NULL;
    const char *actual = other_function_at(a, call->target, &callee);
    uint64_t address = call->target;
    for (int i = 0; actual && i < MAX_THUNKS && (address = thunk_target(a, address)) != 0; i++)
        if (!other_function_at(a, address, &callee))
            return;
    if (actual)
        DWKI_AUDIT_REPORT(a, DWKI_CHECK_CODE_CALL_SITE_TARGET, site, call->address,
                          "the call site names %s, but the call goes to %s; a debugger finds no "
                          "entry values there, or shows a tail call that never was",
                          callee.linkage_name ? callee.linkage_name : callee.name, actual);
}

static bool address_of(dwki_audit *a, const dwk_die *site, uint32_t name, uint64_t *address)
{
    dwk_attr attr;
    return dwki_audit_ok(a, dwk_die_attr(site, name, &attr, NULL)) &&
           dwki_audit_ok(a, dwk_attr_address(&attr, address, NULL));
}

static bool find_origin(dwki_audit *a, const dwk_die *site, dwk_die *origin)
{
    dwk_attr attr;
    uint32_t name = site->tag == DWK_TAG_call_site ? DWK_AT_call_origin : DWK_AT_abstract_origin;
    return dwki_audit_ok(a, dwk_die_attr(site, name, &attr, NULL)) &&
           dwki_audit_ok(a, dwk_attr_reference(&attr, origin, NULL));
}

/* GCC 12 takes `vzeroupper` for a call to address 0. */
static bool has_computed_target(dwki_audit *a, const dwk_die *site)
{
    dwk_attr attr;
    dwk_bytes target;
    uint32_t name =
        site->tag == DWK_TAG_call_site ? DWK_AT_call_target : DWK_AT_GNU_call_site_target;
    return dwki_audit_ok(a, dwk_die_attr(site, name, &attr, NULL)) &&
           dwki_audit_ok(a, dwk_attr_block(&attr, &target, NULL)) &&
           !(target.size == 1 && target.data[0] == DWK_OP_lit0);
}

static bool transfers(const dwki_body_step *step, bool is_tail_call)
{
    return step->flow == DWKI_CALL || step->flow == DWKI_HELPER_CALL ||
           (is_tail_call && step->flow >= DWKI_BRANCH && step->flow <= DWKI_RETURN);
}

/* A tail call's label may follow a trap that stops speculation, or what a linker left of a longer
 * jump. Nothing returns there. */
static dwki_body_step *before_filler(const dwki_body *body, dwki_body_step *step)
{
    for (int i = 0; i < 2 && step > body->steps.items; i++)
        if (step->flow == DWKI_PADDING || step->flow == DWKI_TRAP)
            step--;
    return step;
}

void dwki_audit_call_site(dwki_audit *a, const dwk_die *site)
{
    bool is_gnu = site->tag != DWK_TAG_call_site;
    bool is_tail_call =
        dwki_audit_flag(a, site, is_gnu ? DWK_AT_GNU_tail_call : DWK_AT_call_tail_call);
    uint64_t address;
    bool is_return = address_of(a, site, is_gnu ? DWK_AT_low_pc : DWK_AT_call_return_pc, &address);
    if (!is_return && !address_of(a, site, DWK_AT_call_pc, &address))
        return;

    address &= ~(uint64_t)dwk_arch_abi(a->program->machine->arch)->mode_bits;
    dwki_body_step *call = dwki_body_step_over(&a->body, address - is_return);
    if (!call && (address != a->body.entry || !is_return))
        return;
    dwk_die origin;
    bool has_origin = find_origin(a, site, &origin);
    bool has_target = has_origin || has_computed_target(a, site);
    bool is_aligned = call && address == call->address + (is_return ? call->size : 0);
    if (is_aligned)
        call->ends_site = true;
    if (is_aligned && is_return && is_tail_call)
        call = before_filler(&a->body, call);

    if (is_aligned && transfers(call, is_tail_call)) {
        uint64_t convention;
        call->is_plain_call =
            has_target && call->flow == DWKI_CALL && !call->is_conditional &&
            !(has_origin &&
              dwki_audit_ok(
                  a, dwk_die_unsigned(&origin, DWK_AT_calling_convention, &convention, NULL)) &&
              convention != DWK_CC_normal && convention != DWK_CC_nocall);
        call->may_not_return = has_origin && dwki_audit_flag(a, &origin, DWK_AT_noreturn);
        if (has_origin)
            check_target(a, site, call, &origin);
    } else if (is_aligned && a->by_gcc && call->flow == DWKI_PADDING &&
               transfers(before_filler(&a->body, call), false)) {
        DWKI_AUDIT_REPORT(
            a, DWKI_CHECK_CODE_CALL_SITE_LATE, site, address,
            "the site of a call to %s is past the padding that follows the call; a debugger "
            "loses entry values there",
            has_origin ? dwki_audit_name(a, &origin) : "a pointer");
    } else if (!is_aligned || has_target || !a->by_gcc) {
        /* GCC's sites with no target include calls for thread-local variables, which linkers
         * replace. */
        DWKI_AUDIT_REPORT(a, DWKI_CHECK_CODE_CALL_SITE_ADDRESS, site, address,
                          "the site of a call to %s has an address that %s; a debugger cannot find "
                          "the site, and so loses entry values and tail calls",
                          has_origin ? dwki_audit_name(a, &origin) : "a pointer",
                          is_return ? "follows no call" : "is at no call");
    }
}
