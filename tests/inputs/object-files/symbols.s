# Symbols that nest, share an address, leave gaps and have no size.
    .text
    .globl outer, alias
    .weak weak_alias
    .type outer, @function
    .type inner, @function
    .type weak_alias, @function
    .type local_alias, @function
    .type alias, @function
outer:
    .skip 4
label_inside:
    .skip 4
inner:
    .skip 8
    .size inner, 8
    .skip 16
    .size outer, 32
    .skip 16
local_alias:
weak_alias:
alias:
    .skip 16
    .size local_alias, 16
    .size weak_alias, 16
    .size alias, 16
bare:
    .skip 16
last:
    .skip 16
