#include "names.h"

#include "common/demangle.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_LAMBDA = 64,
};

/* Rewrites a name in place. No rule writes more than it reads. */
typedef struct respelling {
    const char *start;
    const char *in;
    char *out;
} respelling;

static bool take(respelling *r, const char *text)
{
    size_t size = strlen(text);
    bool found = strncmp(r->in, text, size) == 0;
    r->in += found ? size : 0;
    return found;
}

static void put(respelling *r, const char *text, size_t size)
{
    r->out = (char *)memmove(r->out, text, size) + size;
}

static void respell(respelling *r, unsigned depth);

/* `{lambda(int)#3}` becomes `'lambda1'(int)`, and `{unnamed type#1}` becomes `'unnamed'`. */
static void respell_unnamed(respelling *r, const char *word, unsigned depth)
{
    put(r, word, strlen(word));
    char *parameters = r->out;
    respell(r, depth + 1);
    if (!take(r, "#"))
        return;
    char *end;
    unsigned long number = strtoul(r->in, &end, 10);
    r->in = end + (*end == '}');
    char tail[24] = "'";
    size_t size = number > 1 ? (size_t)snprintf(tail, sizeof tail, "%lu'", number - 2) : 1;
    memmove(parameters + size, parameters, (size_t)(r->out - parameters));
    memcpy(parameters, tail, size);
    r->out += size;
}

/* ` [clone .a] [clone .b]` becomes ` (.a.b)`. */
static void respell_clones(respelling *r)
{
    put(r, " (", 2);
    do {
        size_t size = strcspn(r->in, "]");
        put(r, r->in, size);
        r->in += size;
    } while (take(r, "] [clone "));
    if (take(r, "]"))
        put(r, ")", 1);
}

/* Whether the text that has been written ends so. */
static bool follows(const respelling *r, const char *text)
{
    size_t size = strlen(text);
    return (size_t)(r->out - r->start) >= size && memcmp(r->out - size, text, size) == 0;
}

/* False if no rule starts here. */
static bool apply_rule(respelling *r, unsigned depth)
{
    bool may_nest = *r->in == '{' && depth < DEEPEST_LAMBDA;
    if (may_nest && take(r, "{lambda")) {
        respell_unnamed(r, "'lambda", depth);
    } else if (may_nest && take(r, "{unnamed type")) {
        respell_unnamed(r, "'unnamed", depth);
    } else if (*r->in == ' ' && (r->in[1] == '>' || r->in[1] == '<') &&
               follows(r, r->in[1] == '>' ? ">" : "<")) {
        r->in++;
    } else if (*r->in == ' ' && r->in[1] == '[' && take(r, " [clone ")) {
        respell_clones(r);
    } else if (*r->in == ':' && follows(r, "auto") && isdigit((unsigned char)r->in[1])) {
        r->in += 1 + strspn(r->in + 1, "0123456789");
    } else if (*r->in == '(' && follows(r, "decltype") && take(r, "(nullptr)")) {
        r->out -= strlen("decltype");
        put(r, "std::nullptr_t", strlen("std::nullptr_t"));
    } else {
        return false;
    }
    return true;
}

/* In a lambda, it stops at the `#` before its number. */
static void respell(respelling *r, unsigned depth)
{
    for (;;) {
        size_t plain = strcspn(r->in, depth > 0 ? " {(:#" : " {(");
        put(r, r->in, plain);
        r->in += plain;
        if (*r->in == '\0' || *r->in == '#')
            return;
        if (!apply_rule(r, depth))
            *r->out++ = *r->in++;
    }
}

/* 32-bit Windows marks a calling convention with `@` before or after a name. */
static char *undecorated(const char *symbol)
{
    symbol += symbol[0] == '@';
    const char *mark = strchr(symbol, '@');
    bool is_marked = mark && symbol[0] != '?' && mark[strspn(mark, "@0123456789")] == '\0';
    return tool_format("%.*s", (int)(is_marked ? (size_t)(mark - symbol) : strlen(symbol)), symbol);
}

static char *demangle(const char *symbol)
{
    int style = symbol[0] != '_' ? 0 : symbol[1] == 'Z' ? DMGL_GNU_V3 : DMGL_RUST | DMGL_DLANG;
    char *name =
        style ? tool_demangle_as(symbol, style | DMGL_ANSI | DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT)
              : NULL;
    if (name && style == DMGL_GNU_V3) {
        respelling r = {name, name, name};
        respell(&r, 0);
        *r.out = '\0';
    }
    return name;
}

char *symbolizer_demangle(const dwk_object *object, const char *symbol)
{
    const dwk_object_info *info = dwk_object_get_info(object);
    if (info->format != DWK_OBJECT_FORMAT_COFF || info->address_size != 4)
        return demangle(symbol);
    char *bare = undecorated(symbol);
    char *name = demangle(bare);
    if (name)
        free(bare);
    return name ? name : bare;
}
