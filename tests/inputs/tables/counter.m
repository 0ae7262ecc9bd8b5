__attribute__((objc_root_class))
@interface Counter
- (int)next;
@end

@interface Counter (Reset)
+ (void)resetTo:(int)value;
@end

static int count;

@implementation Counter
- (int)next { return ++count; }
@end

@implementation Counter (Reset)
+ (void)resetTo:(int)value { count = value; }
@end
