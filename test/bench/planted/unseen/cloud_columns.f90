! Grows droplets in the cloudy columns, which one thread gets; the cure deals columns out in turn.
module cloud_columns
  implicit none
  integer, parameter :: dp = kind(1d0), levels = 64, columns = 256
  real(dp) :: vapour(levels, columns), rain(levels, columns)
  integer :: substeps(columns)
contains
  subroutine setup() bind(c)
    call random_number(vapour)
    substeps = 10
    substeps(5:columns / 2 - 4) = 600
  end subroutine

  subroutine condense(column)
    integer, intent(in) :: column
    real(dp), parameter :: dt = 1e-3_dp
    real(dp) :: q(levels), cloud(levels), fallen(levels), growth, conversion
    integer :: step, k

    q = 1 + vapour(:, column)
    cloud = 0.1_dp
    fallen = 0
    do step = 1, substeps(column)
      do k = 1, levels
        growth = dt * (q(k) - 0.8_dp) * (0.2_dp + cloud(k))
        conversion = dt * cloud(k) * (0.3_dp * cloud(k) + 0.5_dp * fallen(k))
        q(k) = q(k) - growth
        cloud(k) = cloud(k) + growth - conversion
        fallen(k) = fallen(k) + conversion
      end do
    end do
    rain(:, column) = fallen
  end subroutine

  subroutine kernel() bind(c)
    integer :: column

#ifdef CURED
    !$omp parallel do schedule(dynamic, 2)
#else
    !$omp parallel do schedule(static)
#endif
    do column = 1, columns
      call condense(column)
    end do
  end subroutine
end module
