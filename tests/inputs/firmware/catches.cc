// Each kind of clause that an exception table can have.
struct base {
    virtual ~base() {}
};

struct guard {
    ~guard();
};

void may_throw();

int catches()
{
    try {
        may_throw();
    } catch (int) {
        return 1;
    } catch (const base &) {
        return 2;
    } catch (...) {
        return 3;
    }
    return 0;
}

void cleans_up()
{
    guard kept;
    may_throw();
}

void specifies() throw(char, base)
{
    may_throw();
}
