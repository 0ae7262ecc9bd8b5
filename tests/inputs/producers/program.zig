// Tagged unions, optionals, error unions and packed structures.
const std = @import("std");

const Flags = packed struct { low: u3, high: u5 };
const Item = union(enum) { empty, number: ?u32, text: []const u8, flags: Flags };

fn weigh(item: Item) !usize {
    return switch (item) {
        .empty => error.Empty,
        .number => |number| number orelse 0,
        .text => |text| text.len,
        .flags => |flags| flags.low,
    };
}

pub fn main() !void {
    const items = [_]Item{ .{ .text = "four" }, .{ .number = 7 }, .empty };
    for (items) |item| std.debug.print("{d}\n", .{try weigh(item)});
}
