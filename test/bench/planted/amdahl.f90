! A parallel set-up, and then the same work on one thread. The cure makes that parallel too.
module amdahl
  implicit none
  integer, parameter :: chains = 48, rows = 512
  double precision :: state(chains, rows)
contains
  subroutine setup() bind(c)
    integer :: row, step
    !$omp parallel do private(step)
    do row = 1, rows
      do step = 1, 100000
        state(:, row) = 0.5d0 * state(:, row) + 1
      end do
    end do
  end subroutine

  subroutine kernel() bind(c)
    integer :: row, step
#ifdef CURED
    !$omp parallel do private(step)
#endif
    do row = 1, rows
      do step = 1, 5000
        state(:, row) = 0.25d0 * state(:, row) + 1
      end do
    end do
  end subroutine
end module
