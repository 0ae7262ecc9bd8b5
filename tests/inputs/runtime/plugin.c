/* A library to load and unload. FRAME sets the size of its function's frame. */
static void *volatile sink;

void plugin_call(void (*inner)(void))
{
    char local[FRAME];
    sink = local;
    inner();
    sink = 0;
}
