class Oops : Exception { this() { super("oops"); } }

pragma(inline, false) extern (C) void fail(int count) { if (count > 0) throw new Oops; }

extern (C) int guarded(int count)
{
    try { scope (exit) fail(0); fail(count); }
    catch (Oops) { return 1; }
    catch (Exception) { return 2; }
    return 0;
}

int main() { return guarded(1) - 1; }
