! Regions through carm's own Fortran module, with a padded name, and on every thread.
program with_module
    use carm
    implicit none
    character(20) :: padded = 'outer'
    double precision, volatile :: total
    integer :: i

    call carm_begin(padded)
    !$omp parallel num_threads(2) private(total)
    total = 0
    call carm_begin('inner')
    do i = 1, 1000
        total = total + 1
    end do
    call carm_end('inner')
    if (total < 1000) stop 1
    !$omp end parallel
    call carm_end('outer')
    print '(a)', 'done'
end program with_module
