// Classes, a category, a protocol and a property, with no framework.
@protocol Sized
- (int)size;
@end

__attribute__((objc_root_class))
@interface Box<Sized> {
    Class isa;
    int width;
    unsigned flags : 3;
    id label;
}
@property int width;
@end

@implementation Box
@synthesize width;
- (int)size
{
    return width * flags;
}
@end

@interface Wide : Box {
    long extra;
}
@end
@implementation Wide
@end

@interface Box (Naming)
+ (id)same:(id)other as:(SEL)how;
@end
@implementation Box (Naming)
+ (id)same:(id)other as:(SEL)how
{
    return how ? other : self;
}
@end

int main(void)
{
    id<Sized> box = [Wide same:0 as:@selector(size)];
#ifdef __BLOCKS__
    __block int total = 0;
    ^{ total += [box size]; }();
    return total;
#else
    return [box size];
#endif
}
