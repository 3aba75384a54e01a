! The triad on OpenMP threads, with LIKWID's markers around the parallel loop. The same binary runs
! under likwid-perfctr and under carm.
!
! An element takes a multiply and an add, and two loads and a store of 8 bytes each. Over all
! threads, the region "triad" therefore does
!
!      2 * elements * repeats FLOPs
!     24 * elements * repeats bytes, besides a little stack traffic
program triad
    use, intrinsic :: iso_fortran_env, only: error_unit, int64, real64
    use likwid
    implicit none

    integer(int64), parameter :: elements = 1000000, repeats = 20
    real(real64), allocatable :: a(:), b(:), c(:)
    integer(int64) :: i, pass

    allocate (a(elements), b(elements), c(elements))
    !$omp parallel do schedule(static)
    do i = 1, elements
        a(i) = 0
        b(i) = real(i, real64)
        c(i) = 1
    end do

    call likwid_markerInit()
    do pass = 1, repeats
        call likwid_markerStartRegion('triad')
        !$omp parallel do schedule(static)
        do i = 1, elements
            a(i) = b(i) + 3*c(i)
        end do
        call likwid_markerStopRegion('triad')
    end do
    call likwid_markerClose()

    if (any(abs(a - b - 3) > 0.5_real64)) then
        write (error_unit, '(a)') 'triad-likwid: wrong result'
        stop 1, quiet=.true.
    end if
    print '(a, i0, a, i0, a)', 'expected: ', 2*elements*repeats, ' FLOPs, ', &
        24*elements*repeats, ' bytes'
end program triad
