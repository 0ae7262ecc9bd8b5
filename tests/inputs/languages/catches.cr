@[NoInline]
def fail(count)
  raise ArgumentError.new("oops") if count > 0
end

fun guarded(count : Int32) : Int32
  fail(count)
  0
rescue ArgumentError
  1
end

exit guarded(1) - 1
