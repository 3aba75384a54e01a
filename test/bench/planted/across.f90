! Updates a matrix with its second index innermost, as one would in C. The cure swaps the loops.
module across
  implicit none
  integer :: n = 700
  double precision, allocatable :: a(:, :), b(:, :)
contains
  subroutine setup() bind(c)
    allocate(a(n, n), b(n, n))
    a = 1
    b = 2
  end subroutine

  subroutine kernel() bind(c)
    integer :: i, j
#ifdef CURED
    do j = 1, n
      do i = 1, n
#else
    do i = 1, n
      do j = 1, n
#endif
        a(i, j) = 0.5d0 * a(i, j) + b(i, j)
      end do
    end do
  end subroutine
end module
