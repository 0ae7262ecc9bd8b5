#include "symbols.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_symbols(const void *left, const void *right)
{
    const symbol *a = left, *b = right;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->name, b->name, a->length);
}

symbol *symbol_find(const symbol_table *table, const char *name, size_t length)
{
    symbol key = {.name = name, .length = length};
    symbol **node = (symbol **)tfind(&key, &table->tree, compare_symbols);
    return node ? *node : NULL;
}

symbol *symbol_add(symbol_table *table, const char *name, size_t length)
{
    symbol *found = symbol_find(table, name, length);
    if (found)
        return found;
    found = tool_must_have(malloc(sizeof *found));
    *found = (symbol){.name = tool_must_have(strndup(name, length)), .length = length};
    tool_must_have(tsearch(found, &table->tree, compare_symbols));
    return found;
}

bool symbols_add_new(symbol_table *table, const char *name)
{
    return symbol_add(table, name, strlen(name))->assignments++ == 0;
}

void symbol_set_passing(symbol_table *table, symbol *target, int64_t value)
{
    if (table->passing_count == table->passing_capacity) {
        table->passing_capacity = 2 * table->passing_capacity + 16;
        table->passing = (symbol **)tool_must_have(
            reallocarray((void *)table->passing, table->passing_capacity, sizeof(symbol *)));
    }
    table->passing[table->passing_count++] = target;
    target->has_value = true;
    target->value = value;
}

void symbols_forget_since(symbol_table *table, size_t count)
{
    while (table->passing_count > count)
        table->passing[--table->passing_count]->has_value = false;
}

static void free_symbol(void *node)
{
    symbol *s = node;
    tool_strings_free(&s->body, true);
    free((void *)s->name);
    free(s);
}

void symbols_free(symbol_table *table)
{
    tdestroy(table->tree, free_symbol);
    free((void *)table->passing);
}
