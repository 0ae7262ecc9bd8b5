/* Nothing that can wait for others is done while the process is stopped: output is collected and
 * written later, and debug files are downloaded first. */
#include "running.h"

#include "capture.h"
#include "common/tool.h"
#include "common/workers.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct attachment {
    uint32_t process_id;
    const dwk_process_options *options;
    const stack_request *request; /* or NULL, to list its files */
    char **paths;
    size_t path_count;
    int code;
} attachment;

static void list_files(attachment *job, const dwk_process *process)
{
    const dwk_process_file *file;
    for (size_t i = 0; (file = dwk_process_file_by_index(process, i)) != NULL; i++) {
        if (file->error.status != DWK_OK)
            continue;
        job->paths = (char **)tool_must_have(
            reallocarray((void *)job->paths, job->path_count + 1, sizeof *job->paths));
        job->paths[job->path_count++] = tool_must_have(strdup(file->path));
    }
}

static void attach(void *state)
{
    attachment *job = state;
    dwk_process *process;
    dwk_error error;
    if (dwk_process_attach(job->process_id, job->options, &process, &error) != DWK_OK) {
        char name[sizeof "process 4294967295"];
        snprintf(name, sizeof name, "process %lu", (unsigned long)job->process_id);
        error.file = name;
        tool_report("error", &error);
        job->code = TOOL_CANNOT_RUN;
        return;
    }
    if (job->request)
        job->code = print_stacks(process, job->request);
    else
        list_files(job, process);
    dwk_process_close(process);
}

/* The end of the tracing thread lets go of any thread that could not be stopped. */
static void attach_briefly(attachment *job)
{
    sigset_t suspension, before;
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &suspension, &before);
    capture output, errors;
    capture_begin(&output, &stdout);
    capture_begin(&errors, &stderr);
    tool_worker tracer = {0};
    tool_worker_start(&tracer, attach, job);
    if (!tracer.started)
        attach(job);
    tool_worker_join(&tracer);
    char *error_text = capture_end(&errors), *output_text = capture_end(&output);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    fputs(error_text, stderr);
    fputs(output_text, stdout);
    free(error_text);
    free(output_text);
}

/* The debug file names the supplementary file, so this asks for both. */
static void download_debug_files(const char *path, const dwk_context_options *options)
{
    dwk_context *context;
    const dwk_context *supplement;
    if (dwk_context_open(path, options, &context, NULL) != DWK_OK)
        return;
    (void)dwk_context_supplement(context, &supplement, NULL);
    dwk_context_close(context);
}

int print_running_stacks(uint32_t process_id, const dwk_process_options *options,
                         const stack_request *request)
{
    attachment job = {.process_id = process_id, .options = options};
    if (options->context->search->find)
        attach_briefly(&job);
    for (size_t i = 0; i < job.path_count; i++) {
        download_debug_files(job.paths[i], options->context);
        free(job.paths[i]);
    }
    free((void *)job.paths);
    job.request = request;
    if (job.code == TOOL_SUCCESS)
        attach_briefly(&job);
    return job.code;
}
