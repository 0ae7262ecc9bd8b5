/* Answers requests in batches. Those for one module are taken together, and each thread writes its
 * answers to memory, from where they are printed in the order of the requests. */
#include "symbolizer.h"

#include "answer.h"
#include "common/input_lines.h"
#include "common/inputs.h"
#include "common/sorted_work.h"
#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_BATCH = 1 << 17,
    LARGEST_BULKY_BATCH = 1 << 12, /* where each answer holds source, or whole names */
    PREFETCH_DISTANCE = 8,
};

typedef struct pending_request {
    symbolizer_request request;
    size_t worker; /* whose text has the answer */
    size_t begin;
    size_t end;
} pending_request;

typedef struct request_server {
    const symbolizer_options *options;
    module_cache modules;
    bool in_list;    /* the answers are one JSON list */
    size_t answered; /* so far */
    symbolizer_answer threads[TOOL_MAX_WORKERS];
    symbolizer_module *module; /* of the requests that are being answered, or NULL */
} request_server;

static void answer_tasks(void *user, size_t worker, const tool_task *tasks, size_t count)
{
    request_server *server = user;
    symbolizer_answer answer = server->threads[worker];
    answer.options = server->options;
    answer.module = server->module;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(tasks[i + PREFETCH_DISTANCE].item);
        pending_request *pending = tasks[i].item;
        const symbolizer_request *request = &pending->request;
        pending->worker = worker;
        pending->begin = answer.text.size;
        symbolizer_look_up(&answer, request);
        if (server->options->style == STYLE_JSON)
            symbolizer_put_json(&answer, request,
                                answer.module ? answer.module->problem : request->problem,
                                server->in_list);
        else
            symbolizer_put_text(&answer, request);
        pending->end = answer.text.size;
    }
    server->threads[worker] = answer;
}

/* In LLVM's words, which scripts match. */
static void report(const char *message)
{
    fprintf(stderr, "%s: error: ", program_invocation_short_name);
    dwk_text_print(message, tool_sink(stderr));
    fputc('\n', stderr);
}

static void report_unopened(symbolizer_module *module)
{
    char *message = tool_format("'%s': %s", module->name, module->problem);
    for (char *digit = message + 1; module->by_build_id && *digit != '\''; digit++)
        *digit = (char)toupper((unsigned char)*digit);
    report(message);
    free(message);
    module->is_reported = true;
}

static int compare_modules(const void *left, const void *right)
{
    const symbolizer_request *a = ((const tool_task *)left)->item;
    const symbolizer_request *b = ((const tool_task *)right)->item;
    if (!a->problem != !b->problem || a->by_build_id != b->by_build_id)
        return 2 * (!a->problem - !b->problem) + a->by_build_id - b->by_build_id;
    return a->module == b->module ? 0 : strcmp(a->module, b->module);
}

static void answer_group(request_server *server, tool_task *tasks, size_t count)
{
    const symbolizer_request *request = tasks[0].item;
    symbolizer_module *module =
        request->problem ? NULL : symbolizer_module_for(&server->modules, request, count);
    bool reports = module && module->problem && server->options->style != STYLE_JSON;
    for (size_t i = 0; reports && i < count && (!module->is_reported || module->by_build_id); i++)
        report_unopened(module);
    server->module = module;
    tool_run_sorted(tasks, count, server->options->jobs, answer_tasks, server);
    for (size_t i = 0; i < server->options->jobs; i++)
        text_leave_module(&server->threads[i].text);
}

static void print_answers(request_server *server, pending_request *pending, size_t count)
{
    for (pending_request *p = pending; p < pending + count; p++) {
        const pending_request *later =
            pending + count - p > PREFETCH_DISTANCE ? p + PREFETCH_DISTANCE : p;
        __builtin_prefetch(server->threads[later->worker].text.chars + later->begin);
        if (p->request.problem && *p->request.problem && server->options->style != STYLE_JSON)
            report(p->request.problem);
        free(p->request.problem);
        if (server->in_list)
            putchar(server->answered++ == 0 ? '[' : ',');
        text_print(&server->threads[p->worker].text, p->begin, p->end, stdout);
    }
    for (size_t i = 0; i < server->options->jobs; i++)
        text_clear(&server->threads[i].text);
}

static void answer_batch(request_server *server, char **lines, size_t count)
{
    pending_request *pending = tool_must_have(calloc(count, sizeof *pending));
    tool_task *tasks = tool_must_have(calloc(count, sizeof *tasks));
    bool is_mixed = false;
    for (size_t i = 0; i < count; i++) {
        symbolizer_request *request = &pending[i].request;
        *request = symbolizer_parse_request(server->options, lines[i]);
        request->kind = request->problem ? REQUEST_CODE : request->kind;
        tasks[i] = (tool_task){request->address, &pending[i]};
        is_mixed = is_mixed || compare_modules(&tasks[0], &tasks[i]) != 0;
    }
    if (is_mixed)
        qsort(tasks, count, sizeof *tasks, compare_modules);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && compare_modules(&tasks[first], &tasks[end]) == 0)
            end++;
        answer_group(server, tasks + first, end - first);
    }
    print_answers(server, pending, count);
    free(tasks);
    free(pending);
}

static bool answer_lines(void *user, char **lines, size_t count)
{
    request_server *server = user;
    bool is_bulky = server->options->context_lines > 0 || server->options->style == STYLE_JSON;
    size_t most = is_bulky ? LARGEST_BULKY_BATCH : LARGEST_BATCH;
    for (size_t done = 0; done < count; done += most)
        answer_batch(server, lines + done, count - done < most ? count - done : most);
    return true;
}

/* LLVM exits with 1 if the file that an option names cannot be opened. */
static bool can_open_named_object(request_server *server)
{
    symbolizer_request request = {.module = server->options->object};
    symbolizer_module *module = symbolizer_module_for(&server->modules, &request, 0);
    if (module->problem && server->options->style == STYLE_JSON) {
        symbolizer_answer answer = {.options = server->options};
        symbolizer_put_json(&answer, &request, module->problem, false);
        text_print(&answer.text, 0, answer.text.size, stdout);
        text_clear(&answer.text);
    } else if (module->problem) {
        report_unopened(module);
    }
    return !module->problem;
}

static int serve(request_server *server)
{
    const symbolizer_options *options = server->options;
    if (options->object && !can_open_named_object(server))
        return TOOL_BAD_INPUT;
    if (options->request_count == 0)
        return tool_serve_lines(answer_lines, server);
    server->in_list = options->style == STYLE_JSON;
    answer_lines(server, options->requests, options->request_count);
    if (server->in_list)
        puts(options->pretty ? "\n]" : "]");
    return TOOL_SUCCESS;
}

int symbolizer_main(int argc, char **argv, bool as_addr2line)
{
    const symbolizer_options *options = symbolizer_parse_options(argc, argv, as_addr2line);
    tool_buffer_output();
    tool_place_code_at_zero();
    request_server server = {.options = options, .modules = {.options = options}};
    int code = serve(&server);
    symbolizer_close_modules(&server.modules);
    for (size_t i = 0; i < options->jobs; i++)
        free(server.threads[i].items);
    return tool_finish(stdout, code);
}
