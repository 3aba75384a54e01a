! A dot product, annotated through PAPI's Fortran interface.
!
! An element takes a multiply and an add, and two loads of 8 bytes each, so the region "dot" does
!
!      2 * ELEMENTS * REPEATS FLOPs
!     16 * ELEMENTS * REPEATS bytes, besides a little stack traffic
!
! which is 1/8 FLOP per byte.
program dot
    use, intrinsic :: iso_fortran_env, only: error_unit, int64, real64
    implicit none
    external :: PAPIf_hl_region_begin, PAPIf_hl_region_end

    integer(int64), parameter :: max_elements = 1000000000, max_repeats = 100000000
    integer(int64) :: elements, repeats, i
    real(real64), allocatable :: x(:), y(:)
    real(real64) :: total, exact
    integer :: status

    if (command_argument_count() > 2) call usage_error()
    elements = count_argument(1, 'ELEMENTS', 1000000_int64, max_elements)
    repeats = count_argument(2, 'REPEATS', 100_int64, max_repeats)

    allocate (x(elements), y(elements), stat=status)
    if (status /= 0) then
        write (error_unit, '(a)') 'dot: out of memory; choose fewer ELEMENTS'
        stop 1, quiet=.true.
    end if
    do i = 1, elements
        x(i) = real(i, real64)
        y(i) = merge(1, -1, mod(i, 2_int64) == 1)
    end do

    total = repeated_dot(x, y, repeats)

    ! 1 - 2 + 3 - ... stays a whole number, and is exact for any run of a practical length.
    exact = real(repeats*merge(-elements/2, (elements + 1)/2, mod(elements, 2_int64) == 0), real64)
    if (.not. abs(total - exact) < 0.5_real64) then
        write (error_unit, '(a)') 'dot: wrong result'
        stop 1, quiet=.true.
    end if
    print '(a, i0, a, i0, a)', 'expected: ', 2*elements*repeats, ' FLOPs, ', &
        16*elements*repeats, ' bytes'

contains

    function repeated_dot(a, b, times) result(accumulated)
        real(real64), contiguous, intent(in) :: a(:), b(:)
        integer(int64), value :: times
        real(real64) :: accumulated
        ! Read anew for each pass, so the compiler can neither merge nor drop passes.
        integer(int64), volatile :: length
        integer(int64) :: pass, k
        ! Ignored: the program also runs where there are no counters.
        integer :: papi_status

        length = size(a, kind=int64)
        call PAPIf_hl_region_begin('dot', papi_status)
        accumulated = 0
        do pass = 1, times
            do k = 1, length
                accumulated = accumulated + a(k)*b(k)
            end do
        end do
        call PAPIf_hl_region_end('dot', papi_status)
    end function repeated_dot

    ! The argument at position as a whole number from 1 to limit, or fallback if it is absent.
    function count_argument(position, name, fallback, limit) result(number)
        integer, intent(in) :: position
        character(*), intent(in) :: name
        integer(int64), intent(in) :: fallback, limit
        integer(int64) :: number
        character(:), allocatable :: text
        integer :: length, read_status

        number = fallback
        if (position > command_argument_count()) return

        call get_command_argument(position, length=length)
        allocate (character(length) :: text)
        call get_command_argument(position, text)
        read (text, *, iostat=read_status) number
        if (read_status /= 0 .or. verify(text, '0123456789') /= 0) number = 0
        if (number < 1 .or. number > limit) then
            write (error_unit, '(2a, i0, 3a)') name, ' must be a whole number from 1 to ', limit, &
                ", not '", text, "'"
            call usage_error()
        end if
    end function count_argument

    subroutine usage_error()
        write (error_unit, '(a)') 'usage: dot [ELEMENTS [REPEATS]]'
        stop 2, quiet=.true.
    end subroutine usage_error

end program dot
