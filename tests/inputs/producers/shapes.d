// Classes, interfaces, slices, closures and exceptions.
interface Sized { int size(); }

class Box(T) : Sized {
    T[] sides;
    int[string] names;
    int size() { return sides.length ? cast(int) sides[0] : throwEmpty(); }
    int throwEmpty() { throw new Exception("empty"); }
}

int main(string[] words)
{
    auto box = new Box!long;
    foreach (i, word; words) {
        box.sides ~= word.length;
        box.names[word] = cast(int) i;
    }
    int delegate() measure = () => box.size() + cast(int) words.length;
    try
        return measure();
    catch (Exception problem)
        return cast(int) problem.msg.length;
}
