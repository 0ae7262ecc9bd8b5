#include "compiler.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/libiberty.h>

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool fail(const char *file, const char *what, int system_error)
{
    tool_report(
        "error",
        &(dwk_error){.status = DWK_E_IO, .what = what, .file = file, .system_error = system_error});
    return false;
}

/* Its output goes to standard error, to keep clear of the findings. */
static bool spawn(char *const *arguments)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0 ||
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO) != 0)
        tool_exit_out_of_memory();
    fflush(stdout);
    pid_t child;
    int failure = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
        return fail(arguments[0], "cannot run the compiler", failure);
    int status;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            return fail(arguments[0], "cannot wait for the compiler", errno);
    }
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static void add_options(tool_strings *arguments, const char *option, const tool_strings *values)
{
    for (size_t i = 0; i < values->count; i++) {
        tool_strings_add(arguments, option);
        tool_strings_add(arguments, values->items[i]);
    }
}

static bool run(const compiler *cc, const char *mode, const char *path, const char *output)
{
    tool_strings arguments = {0};
    for (char **word = cc->words; *word; word++)
        tool_strings_add(&arguments, *word);
    bool preprocesses = compiler_preprocesses(path);
    add_options(&arguments, "-I", &cc->command->include_directories);
    if (preprocesses)
        add_options(&arguments, "-D", &cc->command->defines);
    /* A name must not pass for an option, or for a file of options. */
    char *input = tool_format("%s%s", *path == '-' || *path == '@' ? "./" : "", path);
    const char *rest[] = {"-g",  mode, "-x",   preprocesses ? "assembler-with-cpp" : "assembler",
                          input, "-o", output, NULL};
    for (size_t i = 0; i < sizeof rest / sizeof rest[0]; i++)
        tool_strings_add(&arguments, rest[i]);
    unlink(output);
    bool succeeded = spawn((char *const *)arguments.items);
    tool_strings_free(&arguments, false);
    free(input);
    return succeeded;
}

bool compiler_preprocesses(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return !suffix || strcmp(suffix, ".s") != 0;
}

bool compiler_preprocess(const compiler *cc, const char *path)
{
    return run(cc, "-E", path, cc->preprocessed) ||
           fail(path, "nothing was checked: the preprocessor failed", 0);
}

bool compiler_assemble(const compiler *cc, const char *path)
{
    return run(cc, "-c", path, cc->object);
}

bool compiler_write_copy(const compiler *cc, const char *name, const char *text)
{
    FILE *file = fopen(cc->copy, "w");
    if (!file)
        return fail(cc->copy, "cannot write the file", errno);
    bool written = fprintf(file, "#line 1 \"%s\"\n%s\n", name, text) >= 0;
    return (fclose(file) == 0 && written) || fail(cc->copy, "cannot write the file", errno);
}

bool compiler_open(compiler *cc, const command_line *command)
{
    *cc = (compiler){.command = command, .words = buildargv(command->compiler)};
    if (!cc->words[0] || !*cc->words[0])
        return fail(NULL, "--cc needs a command", 0);
    const char *parent = getenv("TMPDIR");
    char *folder = tool_format("%s/dwarf-cfi-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder)) {
        fail(folder, "cannot make a temporary folder", errno);
        free(folder);
        return false;
    }
    cc->folder = folder;
    cc->copy = tool_format("%s/copy.S", folder);
    cc->preprocessed = tool_format("%s/preprocessed.s", folder);
    cc->object = tool_format("%s/object.o", folder);
    return compiler_write_copy(cc, "<probe>", "probe:\n.cfi_startproc\n.long 0\n.cfi_endproc") &&
           (compiler_assemble(cc, cc->copy) ||
            fail(command->compiler, "the command cannot assemble an empty procedure", 0));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void compiler_close(compiler *cc)
{
    /* The command's own options may have left other files. */
    if (cc->folder)
        nftw(cc->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    freeargv(cc->words);
    free(cc->folder);
    free(cc->copy);
    free(cc->preprocessed);
    free(cc->object);
}
