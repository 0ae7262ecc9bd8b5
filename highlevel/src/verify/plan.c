/* Divides a run into tasks. The division depends on the input alone. */
#include "open/file_source.h"
#include "verify/run.h"

/* Small units are checked together, up to about this many bytes. */
#define TASK_BYTES ((uint64_t)256 * 1024)

static void (*const areas[])(dwki_verifier *v) = {
#define DWKI_AREA(function) function,
#include "verify/areas.def"
#undef DWKI_AREA
};

/* A split unit, and the position of the first skeleton that leads into its file. */
typedef struct split_link {
    const dwk_unit *unit;
    size_t order;
} split_link;

static dwk_status new_file(dwki_run *run, const dwk_context *context, dwki_verified_file **file,
                           dwk_error *error)
{
    *file = dwki_arena_allocate(&run->arena, 1, sizeof **file, error);
    if (!*file)
        return DWK_E_NO_MEMORY;
    (*file)->context = context;
    dwk_status status = dwk_unit_count(context, &(*file)->unit_count, error);
    if (status == DWK_E_NO_MEMORY)
        return status;
    if (status != DWK_OK) {
        (*file)->unit_count = 0;
        (*file)->lists_unknown = true;
    }
    return dwki_list_bytes_begin(*file, &run->arena, error);
}

static void verify_units(dwki_verifier *v)
{
    dwki_verified_file *file = dwki_verifier_file(v);
    for (size_t i = v->task->first; i < v->task->end && !v->stopped; i++) {
        const dwk_unit *unit = file->split_units ? file->split_units[i] : NULL;
        dwk_error error;
        v->unit = NULL;
        v->die_offset = 0;
        if (unit || dwk_unit_by_index(v->context, i, &unit, &error) == DWK_OK) {
            dwki_verify_unit(v, unit);
        } else {
            file->lists_unknown = true;
            dwki_report_error(v, DWKI_CHECK_UNIT_HEADER, NULL, 0, &error);
        }
    }
}

static dwk_status add_task(dwki_run *run, dwki_verified_file *file, dwki_task task,
                           dwk_error *error)
{
    task.context = file->context;
    task.subject = file;
    return dwki_run_add_task(run, task, error);
}

static dwk_status add_tasks(dwki_run *run, dwki_verified_file *file, dwk_error *error)
{
    for (size_t i = 0; i < DWKI_COUNT(areas); i++)
        DWKI_TRY(add_task(run, file, (dwki_task){.work = areas[i], .weight = 1}, error));

    dwki_task units = {.work = verify_units};
    while (units.end < file->unit_count) {
        const dwk_unit *unit;
        if (dwk_unit_by_index(file->context, units.end++, &unit, NULL) == DWK_OK)
            units.weight += dwk_unit_get_info(unit)->length;
        if (units.weight >= TASK_BYTES || units.end == file->unit_count) {
            DWKI_TRY(add_task(run, file, units, error));
            units.first = units.end;
            units.weight = 0;
        }
    }
    dwki_task last = {.work = dwki_verify_list_bytes, .after_the_rest = true};
    return add_task(run, file, last, error);
}

static const dwk_context *context_of(const split_link *link)
{
    return dwk_unit_get_info(link->unit)->context;
}

static int compare_contexts(const void *left, const void *right)
{
    return dwki_compare_u64((uintptr_t)context_of(left), (uintptr_t)context_of(right));
}

static int compare_orders(const void *left, const void *right)
{
    return dwki_compare_u64(((const split_link *)left)->order, ((const split_link *)right)->order);
}

/* Brings the links into each file together, with the files in the order of their skeletons. */
static dwk_status group_links(dwki_run *run, split_link *links, size_t count, dwk_error *error)
{
    DWKI_TRY(dwki_sort(run->job.memory, links, count, sizeof *links, compare_contexts, error));
    for (size_t i = 1; i < count; i++) {
        if (context_of(&links[i]) == context_of(&links[i - 1]))
            links[i].order = links[i - 1].order;
    }
    return dwki_sort(run->job.memory, links, count, sizeof *links, compare_orders, error);
}

static dwk_status add_split_files(dwki_run *run, dwki_verified_file *parent, dwk_error *error)
{
    if (parent->unit_count == 0)
        return DWK_OK;
    split_link *links = dwki_arena_allocate(&run->arena, parent->unit_count, sizeof *links, error);
    if (!links)
        return DWK_E_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < parent->unit_count; i++) {
        const dwk_unit *unit, *full;
        if (dwk_unit_by_index(parent->context, i, &unit, NULL) != DWK_OK)
            continue;
        dwk_status status = dwk_unit_split(unit, &full, error);
        if (status == DWK_E_NO_MEMORY)
            return status;
        if (status == DWK_OK && full != unit)
            links[count++] = (split_link){full, i};
    }
    DWKI_TRY(group_links(run, links, count, error));

    for (size_t i = 0; i < count;) {
        const dwk_context *context = context_of(&links[i]);
        dwki_verified_file *file = parent;
        if (context != parent->context) {
            DWKI_TRY(new_file(run, context, &file, error));
            DWKI_TRY(add_tasks(run, file, error));
            run->summary.companions++;
        }
        file->split_units =
            dwki_arena_allocate(&run->arena, file->unit_count + 1, sizeof(dwk_unit *), error);
        if (!file->split_units)
            return DWK_E_NO_MEMORY;
        for (; i < count && context_of(&links[i]) == context; i++) {
            size_t index = dwk_unit_get_info(links[i].unit)->index;
            if (index < file->unit_count)
                file->split_units[index] = links[i].unit;
        }
    }
    return DWK_OK;
}

static dwk_status add_with_split_files(dwki_run *run, const dwk_context *context,
                                       bool is_supplement, dwk_error *error)
{
    dwki_verified_file *file;
    DWKI_TRY(new_file(run, context, &file, error));
    file->is_supplement = is_supplement;
    run->summary.companions += dwk_context_object(context) != dwk_context_object(run->job.context);
    DWKI_TRY(add_tasks(run, file, error));
    return add_split_files(run, file, error);
}

/* A companion that cannot be opened is a finding of the files area, so here it is passed over. */
dwk_status dwki_run_plan(dwki_run *run, dwk_error *error)
{
    const dwk_context *own;
    DWKI_TRY(dwki_context_without_moved_units(run->job.context, &own, error));
    DWKI_TRY(add_with_split_files(run, own, false, error));

    const dwk_context *companion;
    dwk_status status = dwk_context_supplement(run->job.context, &companion, error);
    if (status == DWK_OK)
        DWKI_TRY(add_with_split_files(run, companion, true, error));

    for (size_t i = 0; status != DWK_E_NO_MEMORY; i++) {
        status = dwk_context_mapped_object_by_index(run->job.context, i, &companion, error);
        if (status == DWK_OK)
            DWKI_TRY(add_with_split_files(run, companion, false, error));
        else if (status != DWK_E_MISSING && status != DWK_E_NO_MEMORY)
            return DWK_OK;
    }
    return status;
}
