/* Compares the lines that can take a breakpoint. An edit moves the lines after it, so each line
 * moves with the function that starts nearest above it. */
#include "diff/comparison.h"

typedef struct source_line {
    uint64_t id; /* a dwki_line_id */
    bool is_matched;
    bool is_in_shared_function;
} source_line;

/* The lines from the start of one function or file to the next. */
typedef struct stretch {
    uint64_t start; /* a dwki_line_id */
    uint64_t shift; /* added to an id, to give the one in the other build */
    bool is_shared; /* it is a function that both builds have */
    size_t first;
    size_t end;
} stretch;

typedef struct line_list {
    DWKI_ARRAY(source_line) lines;
    DWKI_ARRAY(stretch) stretches;
} line_list;

static dwk_status list_lines(dwki_comparison *comparison, unsigned side, line_list *list)
{
    const dwki_word_map *bits = &comparison->builds[side].line_bits;
    DWKI_TRY(dwki_sort(comparison->memory, bits->words.items, bits->words.count,
                       sizeof(dwki_keyed_word), dwki_compare_first_words, NULL));
    for (size_t i = 0; i < bits->words.count; i++) {
        uint64_t id = bits->words.items[i].key * 64;
        for (uint64_t word = bits->words.items[i].word; word != 0; word >>= 1, id++)
            if (word & 1)
                DWKI_TRY(
                    DWKI_PUSH(comparison->memory, &list->lines, NULL, (source_line){.id = id}));
    }
    return DWK_OK;
}

/* The shift from a file to the same lines of its partner. With none, it leads to no file. */
static uint64_t file_shift(const dwki_inventory *build, uint64_t id)
{
    uint32_t file = (uint32_t)(id >> 32);
    return dwki_line_id(dwki_item_at(build, DWKI_ITEM_FILE, file)->partner - file, 0);
}

static stretch stretch_of(const dwki_comparison *comparison, unsigned side,
                          const dwki_item *function)
{
    stretch made = {.start = dwki_line_id(function->file, function->line)};
    if (!function->partner)
        return made;
    const dwki_item *partner =
        dwki_item_at(&comparison->builds[!side], DWKI_ITEM_FUNCTION, function->partner);
    made.shift = partner->file && partner->line
                     ? dwki_line_id(partner->file, partner->line) - made.start
                     : file_shift(&comparison->builds[side], made.start);
    made.is_shared = true;
    return made;
}

/* Of instances that start on one line, a shared one comes last, and so gets the lines. */
static int compare_stretches(const void *left, const void *right)
{
    const stretch *a = left, *b = right;
    return a->start != b->start ? dwki_compare_u64(a->start, b->start)
                                : a->is_shared - b->is_shared;
}

static dwk_status list_stretches(dwki_comparison *comparison, unsigned side, line_list *list)
{
    const dwki_inventory *build = &comparison->builds[side];
    for (uint32_t file = 1; file <= dwki_item_count(build, DWKI_ITEM_FILE); file++)
        DWKI_TRY(DWKI_PUSH(comparison->memory, &list->stretches, NULL,
                           (stretch){.start = dwki_line_id(file, 0)}));
    for (uint32_t number = 1; number <= dwki_item_count(build, DWKI_ITEM_FUNCTION); number++) {
        const dwki_item *function = dwki_item_at(build, DWKI_ITEM_FUNCTION, number);
        if (function->file && function->line)
            DWKI_TRY(DWKI_PUSH(comparison->memory, &list->stretches, NULL,
                               stretch_of(comparison, side, function)));
    }
    DWKI_TRY(dwki_sort(comparison->memory, list->stretches.items, list->stretches.count,
                       sizeof(stretch), compare_stretches, NULL));
    size_t next = 0;
    for (size_t i = 0; i < list->stretches.count; i++) {
        stretch *part = &list->stretches.items[i];
        uint64_t end = i + 1 < list->stretches.count ? part[1].start : UINT64_MAX;
        for (part->first = next; next < list->lines.count && list->lines.items[next].id < end;)
            list->lines.items[next++].is_in_shared_function = part->is_shared;
        part->end = next;
    }
    return DWK_OK;
}

/* How many of a stretch's lines are, once shifted, unmatched lines of the new build. */
static size_t match_stretch(line_list lists[DWKI_SIDES], const stretch *part, uint64_t shift,
                            bool marks)
{
    size_t matches = 0;
    source_line *others = lists[DWKI_NEW].lines.items;
    for (size_t i = part->first; i < part->end; i++) {
        source_line *line = &lists[DWKI_OLD].lines.items[i];
        size_t found = dwki_count_up_to(others, lists[DWKI_NEW].lines.count, sizeof *others, 0,
                                        line->id + shift);
        if (found == 0 || others[found - 1].id != line->id + shift || others[found - 1].is_matched)
            continue;
        matches++;
        if (marks)
            line->is_matched = others[found - 1].is_matched = true;
    }
    return matches;
}

/* Compilers disagree on where some functions start, so one has moved only if more lines match that
 * way. What lies outside shared functions moves with the last one, and takes what is left. */
static void match_lines(const dwki_inventory *old, line_list lists[DWKI_SIDES])
{
    stretch *parts = lists[DWKI_OLD].stretches.items;
    size_t count = lists[DWKI_OLD].stretches.count;
    for (size_t i = 0; i < count; i++) {
        stretch *part = &parts[i];
        uint64_t usual = (uint32_t)part->start == 0 ? file_shift(old, part->start) : part[-1].shift;
        if (!part->is_shared ||
            (part->shift != usual && match_stretch(lists, part, usual, false) >
                                         match_stretch(lists, part, part->shift, false)))
            part->shift = usual;
        if (part->is_shared)
            match_stretch(lists, part, part->shift, true);
    }
    for (size_t i = 0; i < count; i++)
        if (!parts[i].is_shared)
            match_stretch(lists, &parts[i], parts[i].shift, true);
}

static size_t lines_before_file(const line_list *list, uint64_t file)
{
    return dwki_count_up_to(list->lines.items, list->lines.count, sizeof(source_line), 0,
                            file << 32);
}

static dwk_diff_state file_state(const line_list *list, uint32_t file)
{
    size_t count = lines_before_file(list, (uint64_t)file + 1) - lines_before_file(list, file);
    return (dwk_diff_state){.amount = count, .is_present = count > 0};
}

/* Lists the unmatched lines of each file. Gives how many count toward the loss, or against it. */
static uint64_t list_unmatched(dwki_comparison *comparison, const line_list lists[DWKI_SIDES],
                               unsigned side)
{
    const line_list *list = &lists[side];
    uint64_t counted = 0;
    for (size_t i = 0; i < list->lines.count;) {
        uint32_t file = (uint32_t)(list->lines.items[i].id >> 32);
        dwki_change change = {.subject = DWK_DIFF_LINES,
                              .effect = dwki_effect_of_single(side),
                              .item = dwki_item_at(&comparison->builds[side], DWKI_ITEM_FILE, file),
                              .side = side,
                              .first_line = comparison->lines.count};
        for (; i < list->lines.count && list->lines.items[i].id >> 32 == file; i++) {
            const source_line *line = &list->lines.items[i];
            if (line->is_matched)
                continue;
            counted += side == DWKI_OLD || line->is_in_shared_function;
            (void)DWKI_PUSH(comparison->memory, &comparison->lines, NULL, (uint32_t)line->id);
        }
        change.weight = change.line_count = comparison->lines.count - change.first_line;
        change.states[side] = file_state(list, file);
        change.states[!side] = file_state(&lists[!side], change.item->partner);
        if (change.line_count > 0)
            dwki_change_add(comparison, &change);
    }
    return counted;
}

void dwki_compare_lines(dwki_comparison *comparison)
{
    line_list lists[DWKI_SIDES] = {0};
    bool listed = true;
    for (unsigned side = 0; side < DWKI_SIDES; side++)
        listed = listed && list_lines(comparison, side, &lists[side]) == DWK_OK &&
                 list_stretches(comparison, side, &lists[side]) == DWK_OK;
    if (listed) {
        match_lines(&comparison->builds[DWKI_OLD], lists);
        uint64_t lost = list_unmatched(comparison, lists, DWKI_OLD);
        uint64_t gained = list_unmatched(comparison, lists, DWKI_NEW);
        comparison->summary->lines = (dwk_diff_total){
            lists[DWKI_OLD].lines.count, lists[DWKI_NEW].lines.count, dwki_excess(lost, gained)};
    }
    for (unsigned side = 0; side < DWKI_SIDES; side++) {
        dwki_release(comparison->memory, lists[side].lines.items);
        dwki_release(comparison->memory, lists[side].stretches.items);
    }
}
