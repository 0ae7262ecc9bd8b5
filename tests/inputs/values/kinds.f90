module store
  implicit none
  type point
    integer :: x, y
  end type
  type, extends(point) :: spot
    real :: weight
  end type
  type bag
    integer, allocatable :: items(:)
    character(len=:), allocatable :: label
  end type
  integer :: shared_count = 12
  real(8), allocatable :: shared_list(:)
end module

program kinds
  use store
  implicit none
  integer :: table(3, 2) = reshape([1, 2, 3, 4, 5, 6], [3, 2])
  integer, volatile :: three = 3
  shared_list = [0.5d0, 1.5d0]
  call show(table(1:3:2, :), table, table, table, three, 'given', 9)
contains
  subroutine show(section, any_rank, explicit, unsized, n, text, scalar_rank, missing)
    integer :: n, section(:, :), any_rank(..), explicit(n), unsized(*), scalar_rank(..)
    character(len=*) :: text
    integer, optional :: missing
    integer(1), volatile :: tiny
    integer(8), volatile :: wide
    real, volatile :: single
    real(8), volatile :: double
    real(16), volatile :: quad
    real(10), volatile :: extended
    complex, volatile :: pair
    logical, volatile :: yes
    character, volatile :: letter
    character(len=5), volatile :: word
    character(len=2), volatile :: words(2)
    character(kind=4, len=4), volatile :: broad
    character(len=:), allocatable, volatile :: grown
    integer, volatile, target :: line(5), shifted(-1:1), grid(2, 3), zeros(40)
    real(8), allocatable, volatile :: matrix(:, :), never(:)
    integer, allocatable, volatile :: offset(:), nothing(:), boxed
    integer, pointer, volatile :: alias(:), backwards(:), loose(:), xs(:)
    type(point), volatile, target :: place, places(2)
    type(spot), volatile :: child
    type(bag), volatile :: full, unfilled, bags(2)
    integer, volatile :: automatic(n)
    integer, parameter :: answer = 42
    integer :: ci
    real :: cr(2)
    common /block/ ci, cr
    tiny = -5; wide = 2_8**40; single = 1.5; double = -0.25; pair = (1, -2); yes = .true.
    letter = 'x'; word = 'hello'; words = ['ab', 'cd']; broad = 4_'wide'; grown = 'longer'
    line = [1, 2, 3, 4, 5]; shifted = [7, 8, 9]; grid = reshape([1, 2, 3, 4, 5, 6], [2, 3]); zeros = 0
    matrix = reshape([1.5, 2.5, 3.5, 4.5], [2, 2])
    allocate(offset(-2:-1), nothing(0), boxed); offset(:) = [50, 60]; boxed = 11
    alias => line(1:5:2); backwards => line(5:1:-1); nullify(loose)
    place = point(1, 2); places = [point(3, 4), point(5, 6)]; xs => places%y; child = spot(1, 2, 0.5)
    full%items = [8, 9]; full%label = 'tag'; bags(1)%items = [1]; bags(2)%items = [2, 3]
    quad = 1.5; extended = 2.5
    if (allocated(never)) print *, never
    automatic = 4; ci = 4711; cr = [0.5, 2.5]
    call stop_here()
    print *, section, rank(any_rank), explicit, unsized(1), text, rank(scalar_rank), present(missing), ci, answer
  end subroutine
end program
