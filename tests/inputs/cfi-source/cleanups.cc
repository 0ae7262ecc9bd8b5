// Landing pads, and arguments pushed around calls that may throw.
struct guard {
    ~guard();
};
void many(long, long, long, long, long, long, long, long, long, long);

int guarded(long value)
{
    try {
        guard scope;
        many(value, 1, 2, 3, 4, 5, 6, 7, 8, value);
    } catch (int code) {
        return code;
    }
    return 0;
}
