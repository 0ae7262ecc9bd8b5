// clang-format off
// The one unit that defines `ns::keyed` in its debug information.
namespace ns
{
struct keyed {
    virtual void key();
    long payload[3];
};
void keyed::key()
{
}
} // namespace ns
