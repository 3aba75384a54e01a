! Sums basis functions into orbitals, one orbital a pass; the cure works on blocks of grid points.
module density_grid
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_ptr, c_size_t
  implicit none
  integer, parameter :: dp = kind(1d0), points = 6400, functions = 8, orbitals = 600
#ifdef CURED
  integer, parameter :: block = 256
#else
  integer, parameter :: block = points
#endif
  integer, parameter :: padded = points + 8
  real(dp), pointer, contiguous :: values(:, :), total(:)
  real(dp) :: coefficients(functions, orbitals)

  interface
    type(c_ptr) function new_doubles(count) bind(c)
      import :: c_ptr, c_size_t
      integer(c_size_t), value :: count
    end function
  end interface
contains
  subroutine setup() bind(c)
    call c_f_pointer(new_doubles(int(padded * functions, c_size_t)), values, [padded, functions])
    call c_f_pointer(new_doubles(int(points, c_size_t)), total, [points])
    call random_number(coefficients)
  end subroutine

  subroutine add_orbital(density, basis, c, first)
    real(dp), intent(inout) :: density(points)
    real(dp), intent(in) :: basis(padded, functions), c(functions)
    integer, intent(in) :: first
    real(dp) :: amplitude
    integer :: p, f

    do p = first, first + block - 1
      amplitude = 0
      do f = 1, functions
        amplitude = amplitude + c(f) * basis(p, f)
      end do
      density(p) = density(p) + amplitude**2
    end do
  end subroutine

  subroutine kernel() bind(c)
    integer :: first, orbital

    total = 0
    do first = 1, points, block
      do orbital = 1, orbitals
        call add_orbital(total, values, coefficients(:, orbital), first)
      end do
    end do
  end subroutine
end module
