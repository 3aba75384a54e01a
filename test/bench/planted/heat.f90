! A three-point stencil in L1. Compiler flags decide whether it is vectorised.
module heat
  implicit none
  integer, parameter :: n = 1000
  real :: old(0:n + 1), new(0:n + 1)
contains
  subroutine setup() bind(c)
    call random_number(old)
    old = old + 1
    new = old
  end subroutine

  subroutine kernel() bind(c)
    integer :: step, i
    do step = 1, 2000
      do i = 1, n
        new(i) = 0.5 * old(i) + 0.25 * (old(i - 1) + old(i + 1))
      end do
      do i = 1, n
        old(i) = 0.5 * new(i) + 0.25 * (new(i - 1) + new(i + 1))
      end do
    end do
  end subroutine
end module
