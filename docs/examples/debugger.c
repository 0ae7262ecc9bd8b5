/* Runs a program with a breakpoint, and prints its stack and variables at each hit:
 *
 *     debugger FILE:LINE|FUNCTION PROGRAM [ARGUMENT...]
 *
 * It is for x86-64 Linux, and for a program with one thread that neither forks nor execs. The
 * breakpoint must be in the program itself, not in a library. */
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/type_name.h>
#include <dwarf/highlevel/values.h>

#include <stdio.h>

#if defined(__linux__) && defined(__x86_64__)

#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROOM 64 /* for modules, breakpoints and a frame's variables */

static pid_t child;
static int child_memory;
static dwk_module modules[ROOM];
static size_t module_count;
static dwk_error error;

static bool write_file(void *file, const char *text, size_t size)
{
    return fwrite(text, 1, size, file) == size;
}

/* Whether a call gave DWK_OK. A failure is reported. */
static bool ok(dwk_status status)
{
    if (status < 0) {
        dwk_error_print(&error, (dwk_sink){write_file, stderr});
        fputc('\n', stderr);
    }
    return status == DWK_OK;
}

/* Names come from the file, so they are escaped. */
static void print_name(const char *name)
{
    dwk_text_print(name ? name : "??", (dwk_sink){write_file, stdout});
}

static bool read_memory(void *user, uint64_t address, void *buffer, size_t size)
{
    (void)user;
    return pread(child_memory, buffer, size, (off_t)address) == (ssize_t)size;
}

/* Opens the file whose code is mapped at `range`, unless it is open already. */
static void add_module(const char *path, dwk_range range, uint64_t file_offset)
{
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].range.begin < range.end && range.begin < modules[i].range.end)
            return;
    dwk_context *context;
    if (module_count == ROOM || !ok(dwk_context_open(path, NULL, &context, &error)))
        return;
    if (ok(dwk_module_from_mapping(context, range, file_offset, &modules[module_count], &error)))
        module_count++;
    else
        dwk_context_close(context);
}

/* The program has the lowest address, so it becomes the first module. */
static void find_modules(void)
{
    char line[4200];
    snprintf(line, sizeof line, "/proc/%d/maps", child);
    FILE *maps = fopen(line, "r");
    if (!maps)
        err(2, "%s", line);
    while (fgets(line, sizeof line, maps)) { /* begin-end rwxp offset device inode path */
        line[strcspn(line, "\n")] = '\0';
        char *rest, *path = strchr(line, '/');
        uint64_t begin = strtoull(line, &rest, 16);
        uint64_t end = strtoull(rest + 1, &rest, 16);
        if (path && rest[3] == 'x')
            add_module(path, (dwk_range){begin, end}, strtoull(rest + 5, NULL, 16));
    }
    fclose(maps);
}

static void print_frame(const dwk_stack_frame *frame, int number)
{
    printf("#%d ", number);
    print_name(frame->source.function);
    printf(" at ");
    print_name(frame->source.position.file);
    printf(":%" PRIu32 "%s\n", frame->source.position.line,
           frame->source.flags & DWK_SOURCE_INLINED ? " [inlined]" : "");

    dwk_sink out = {write_file, stdout};
    dwk_variable variables[ROOM];
    size_t count;
    ok(dwk_stack_variables(frame, variables, ROOM, &count, &error));
    for (size_t i = 0; i < count && i < ROOM; i++) {
        dwk_datum value;
        if (!ok(dwk_datum_of_variable(frame, &variables[i].die, &value, &error)))
            continue;
        printf("    ");
        print_name(variables[i].name);
        printf(": ");
        ok(dwk_type_name_print_with(&value.type, DWK_PRINT_OWN_LANGUAGE, out, &error));
        printf(" = ");
        ok(dwk_datum_print(&value, NULL, out, &error));
        printf("\n");
    }
}

/* Prints the frames as far as `main`. */
static void print_stack(const struct user_regs_struct *r)
{
    const uint64_t by_dwarf_number[] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
                                        r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
                                        r->r12, r->r13, r->r14, r->r15};
    struct user_fpregs_struct floats = {0};
    ptrace(PTRACE_GETFPREGS, child, NULL, &floats);
    dwk_unwind_frame innermost = {.pc = r->rip};
    for (uint32_t i = 0; i < 16; i++) {
        dwk_bytes xmm = {(const uint8_t *)&floats.xmm_space[i * 4], 16};
        dwk_registers_set(&innermost.registers, i, by_dwarf_number[i]);
        dwk_registers_set_bytes(&innermost.registers, 17 + i, xmm, false);
    }

    find_modules();
    dwk_unwinder *unwinder;
    if (!ok(dwk_unwinder_open(dwk_context_target(modules[0].context), modules, module_count,
                              (dwk_memory){read_memory, NULL}, NULL, &unwinder, &error)))
        exit(2);
    dwk_stack_frame frame;
    dwk_stack_begin(unwinder, &innermost, NULL, &frame);
    int number = 0;
    do
        print_frame(&frame, number++);
    while (!(frame.source.function && strcmp(frame.source.function, "main") == 0) &&
           ok(dwk_stack_step(&frame, &error)));
    dwk_unwinder_close(unwinder);
    fflush(stdout);
}

/* Puts a byte in the child's code, and returns the one that was there. */
static uint8_t swap_byte(uint64_t address, uint8_t byte)
{
    uint8_t old;
    if (!read_memory(NULL, address, &old, 1) || pwrite(child_memory, &byte, 1, (off_t)address) != 1)
        err(2, "cannot set a breakpoint");
    return old;
}

/* Lets the child go on, and returns the signal that stops it. Exits as the child does. */
static int resume(bool one_step, int pending_signal)
{
    int status;
    if (ptrace(one_step ? PTRACE_SINGLESTEP : PTRACE_CONT, child, NULL, (long)pending_signal) < 0 ||
        waitpid(child, &status, 0) < 0)
        err(2, "cannot resume the program");
    if (!WIFSTOPPED(status))
        exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    return WSTOPSIG(status);
}

/* Leaves the child stopped before its first instruction. */
static void start(char **command)
{
    child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execvp(command[0], command);
        err(2, "%s", command[0]);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
        errx(2, "cannot start the program");
    ptrace(PTRACE_SETOPTIONS, child, NULL, (long)PTRACE_O_EXITKILL);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", child);
    child_memory = open(path, O_RDWR);
    if (child_memory < 0)
        err(2, "%s", path);
}

/* Where FILE:LINE or FUNCTION is in the program's file. Returns how many places there are. */
static size_t find_places(const dwk_context *context, char *where, dwk_line_address places[ROOM])
{
    size_t count = 0;
    char *colon = strrchr(where, ':');
    if (colon && isdigit((unsigned char)colon[1])) {
        unsigned long line = strtoul(colon + 1, NULL, 10);
        *colon = '\0';
        if (line <= UINT32_MAX)
            ok(dwk_line_addresses(context, where, (uint32_t)line, places, ROOM, &count, &error));
        return count;
    }
    dwk_name_options options = {.struct_size = sizeof options,
                                .kinds = DWK_NAME_FUNCTION | DWK_NAME_INLINED};
    dwk_die functions[ROOM];
    size_t found = 0;
    ok(dwk_name_find(context, where, &options, functions, ROOM, &found, &error));
    for (size_t i = 0; i < found && i < ROOM; i++)
        count += ok(dwk_function_breakpoint(context, &functions[i], &places[count], &error));
    return found > ROOM ? found : count;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: debugger FILE:LINE|FUNCTION PROGRAM [ARGUMENT...]");
    start(argv + 2);
    find_modules();

    dwk_line_address places[ROOM];
    size_t count = module_count > 0 ? find_places(modules[0].context, argv[1], places) : 0;
    if (count == 0 || count > ROOM)
        errx(2, "that has code in %zu places", count);
    const uint8_t int3 = 0xcc;
    uint8_t saved[ROOM];
    for (size_t i = 0; i < count; i++)
        saved[i] = swap_byte(places[i].address + modules[0].bias, int3);

    for (int stop = resume(false, 0);; stop = resume(false, stop)) {
        struct user_regs_struct registers = {0};
        ptrace(PTRACE_GETREGS, child, NULL, &registers);
        for (size_t i = 0; stop == SIGTRAP && i < count; i++) {
            uint64_t address = places[i].address + modules[0].bias;
            if (registers.rip != address + 1)
                continue;
            registers.rip = address;
            ptrace(PTRACE_SETREGS, child, NULL, &registers);
            print_stack(&registers);
            swap_byte(address, saved[i]);
            stop = resume(true, 0);
            stop = stop == SIGTRAP ? 0 : stop;
            swap_byte(address, int3);
        }
    }
}

#else

int main(void)
{
    fputs("This example is for x86-64 Linux.\n", stderr);
    return 2;
}

#endif
