! Carries the far tail of a plume, whose values are subnormal; the cure flushes them to zero.
module plume_tail
  implicit none
  integer, parameter :: cells = 1200, steps = 150
  real :: tail(0:cells + 1), now(0:cells + 1), half(0:cells + 1), courant(cells)
contains
  subroutine setup() bind(c)
    call random_number(tail)
    tail = (0.1 + 0.4 * tail) * tiny(1.0)
    call random_number(courant)
    courant = 0.1 + 0.2 * courant
  end subroutine

  subroutine transport(old, new)
    real, intent(in) :: old(0:cells + 1)
    real, intent(inout) :: new(0:cells + 1)
    real, parameter :: mixing = 0.15
    integer :: i

    do i = 1, cells
      new(i) = (mixing + courant(i)) * old(i - 1) + (1 - 2 * mixing - courant(i)) * old(i) &
               + mixing * old(i + 1)
    end do
  end subroutine

  subroutine kernel() bind(c)
#ifdef CURED
    use, intrinsic :: ieee_arithmetic, only: ieee_set_underflow_mode
#endif
    integer :: step

#ifdef CURED
    call ieee_set_underflow_mode(gradual=.false.)
#endif
    now = tail
    half = tail
    do step = 1, steps
      call transport(now, half)
      call transport(half, now)
    end do
  end subroutine
end module
