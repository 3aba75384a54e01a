! A potential with a root and a division for each pair. Its cure is the flag that approximates both.
module gravity
  implicit none
  integer, parameter :: n = 1024
  real :: x(n), potential(n)
contains
  subroutine setup() bind(c)
    call random_number(x)
  end subroutine

  subroutine kernel() bind(c)
    integer :: i, j
    do j = 1, 8 * n
      do i = 1, n
        potential(i) = potential(i) + 1 / sqrt(x(i) + j)
      end do
    end do
  end subroutine
end module
