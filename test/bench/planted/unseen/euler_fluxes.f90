! Computes Euler fluxes, dividing by the density in each term; the cure divides once a cell.
module euler_fluxes
  implicit none
  integer, parameter :: dp = kind(1d0), cells = 360, stages = 3000
  real(dp) :: rho(cells), mx(cells), my(cells), mz(cells), energy(cells)
  real(dp) :: flux(cells, 4)
contains
  subroutine setup() bind(c)
    call random_number(mx)
    call random_number(my)
    call random_number(mz)
    rho = 1 + mx * my
    energy = 5 + mz
  end subroutine

  subroutine kernel() bind(c)
    integer :: stage, i
    real(dp) :: u, v, w, p, enthalpy
#ifdef CURED
    real(dp) :: volume
#endif

    do stage = 1, stages
      do i = 1, cells
#ifdef CURED
        volume = 1 / rho(i)
#define SPECIFIC(x) ((x) * volume)
#else
#define SPECIFIC(x) ((x) / rho(i))
#endif
        u = SPECIFIC(mx(i))
        v = SPECIFIC(my(i))
        w = SPECIFIC(mz(i))
        p = 0.4_dp * (energy(i) - 0.5_dp * (mx(i) * u + my(i) * v + mz(i) * w))
        enthalpy = SPECIFIC(energy(i) + p)
        flux(i, 1) = mx(i) * u + p
        flux(i, 2) = mx(i) * v
        flux(i, 3) = mx(i) * w
        flux(i, 4) = mx(i) * enthalpy
      end do
      energy(1 + mod(stage, cells)) = 5 + 1e-3_dp * flux(1, 4)
    end do
  end subroutine
end module
