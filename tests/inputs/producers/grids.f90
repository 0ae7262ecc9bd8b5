! Descriptors, strings of unknown length, a common block, a namelist and a second entry.
module grids
  implicit none
  type :: cell
    real, allocatable :: values(:, :)
    character(len=:), allocatable :: label
    type(cell), pointer :: next => null()
  end type
  real :: grid(10, -1:1)
contains
  real function total(items, name)
    real, intent(in) :: items(..)
    character(len=*), intent(in) :: name
    total = size(items) + len_trim(name)
  end function
end module

subroutine fill(n, row)
  integer :: n, seed
  real :: row(n)
  common /state/ seed
  row = seed
  entry bump(n, row)
  row(1) = row(1) + 1
end subroutine

program main
  use grids, only: cell, grid, sum_of => total
  type(cell) :: first
  integer :: count
  namelist /settings/ count
  count = command_argument_count() + 2
  allocate(first%values(count, 3))
  first%label = "first"
  call fill(count, first%values(:, 1))
  print *, sum_of(first%values, first%label), grid(1, 0)
  write(*, nml=settings)
end program
