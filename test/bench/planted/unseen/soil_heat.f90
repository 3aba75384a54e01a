! Solves factored tridiagonal systems one soil column at a time; the cure sweeps all together.
module soil_heat
  implicit none
  integer, parameter :: dp = kind(1d0), layers = 400, sites = 6, steps = 400
#ifdef CURED
  integer, parameter :: width = sites
#else
  integer, parameter :: width = 1
#endif
  real(dp) :: heat(width, layers, sites / width), lower(layers), upper(layers), pivot(layers)
contains
  subroutine setup() bind(c)
    real(dp), parameter :: r = 0.4_dp
    integer :: k

    call random_number(heat)
    heat = 280 + heat
    pivot(1) = 1 / (1 + r)
    do k = 2, layers
      pivot(k) = 1 / (1 + merge(r, 2 * r, k == layers) - r * r * pivot(k - 1))
    end do
    lower(1) = 0
    lower(2:) = r * pivot(:layers - 1)
    upper = r
  end subroutine

  subroutine solve(t)
    real(dp), intent(inout) :: t(width, layers)
    real(dp) :: carried(width)
    integer :: k

    carried = 0
    do k = 1, layers
      carried = t(:, k) + lower(k) * carried
      t(:, k) = carried
    end do
    carried = 0
    do k = layers, 1, -1
      carried = (t(:, k) + upper(k) * carried) * pivot(k)
      t(:, k) = carried
    end do
  end subroutine

  subroutine kernel() bind(c)
    integer :: step, group

    do step = 1, steps
      do group = 1, sites / width
        call solve(heat(:, :, group))
      end do
    end do
  end subroutine
end module
