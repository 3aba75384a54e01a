! Region markers for carm. Compile this file with the program; there is no library to link, except
! -ldl before glibc 2.34. Without `carm profile` the calls do nothing.
!
!     use carm
!     call carm_begin('solve')
!     call solve(grid)
!     call carm_end('solve')
!
! Blanks at the end of a name are left out.
!
! SPDX-License-Identifier: MIT
module carm
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: carm_begin, carm_end

    interface
        function dlsym(scope, symbol) bind(c, name='dlsym')
            import :: c_char, c_funptr, c_ptr
            type(c_ptr), value :: scope
            character(kind=c_char), intent(in) :: symbol(*)
            type(c_funptr) :: dlsym
        end function dlsym
    end interface

    abstract interface
        subroutine marker(name, length) bind(c)
            import :: c_char, c_size_t
            character(kind=c_char), intent(in) :: name(*)
            integer(c_size_t), value :: length
        end subroutine marker
    end interface

    ! Each holds 0 until it is looked up, and then an address or `absent`. It is one word, so
    ! threads that look it up together cannot see half of the answer.
    integer(c_intptr_t), parameter :: absent = 1
    integer(c_intptr_t), volatile :: begin_address = 0, end_address = 0

contains

    ! The end is looked up here too, so that the region does not count that work.
    recursive subroutine carm_begin(name)
        character(*), intent(in) :: name

        if (end_address == 0) end_address = look_up('carm_region_end_sized'//c_null_char)
        if (begin_address == 0) begin_address = look_up('carm_region_begin_sized'//c_null_char)
        call mark(begin_address, name)
    end subroutine carm_begin

    recursive subroutine carm_end(name)
        character(*), intent(in) :: name

        if (end_address == 0) end_address = look_up('carm_region_end_sized'//c_null_char)
        call mark(end_address, name)
    end subroutine carm_end

    recursive function look_up(symbol) result(address)
        character(*), intent(in) :: symbol
        integer(c_intptr_t) :: address

        address = transfer(dlsym(c_null_ptr, symbol), address)
        if (address == 0) address = absent
    end function look_up

    recursive subroutine mark(address, name)
        integer(c_intptr_t), value :: address
        character(*), intent(in) :: name
        procedure(marker), pointer :: in_runtime

        if (address == absent) return
        call c_f_procpointer(transfer(address, c_null_funptr), in_runtime)
        call in_runtime(name, len_trim(name, kind=c_size_t))
    end subroutine mark

end module carm
