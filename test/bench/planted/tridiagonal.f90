! The forward sweep of four tridiagonal systems in turn. The cure sweeps them together.
module tridiagonal
  implicit none
  integer, parameter :: n = 300, systems = 4
  double precision :: diagonal(n, systems), pivot(0:n, systems)
contains
  subroutine setup() bind(c)
    diagonal = 4
    pivot = 4
  end subroutine

  subroutine kernel() bind(c)
    integer :: pass, i, system
    do pass = 1, 1000
#ifdef CURED
      do i = 1, n
        do system = 1, systems
#else
      do system = 1, systems
        do i = 1, n
#endif
          pivot(i, system) = diagonal(i, system) - 1 / pivot(i - 1, system)
        end do
      end do
      diagonal(1, :) = pivot(n, :) + 1
    end do
  end subroutine
end module
