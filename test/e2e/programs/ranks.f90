! The mpi_f08 bindings enter MPI through PMPI_Init alone. Rank r makes r + 1 calls.
program ranks
    use mpi_f08
    implicit none
    character(len=200) :: name
    integer :: rank, check, i

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    name = 'padded name'
    do i = 0, rank
        call PAPIf_hl_region_begin(name, check)
        if (check /= 0) stop 1
        call PAPIf_hl_read(name, check)
        if (check /= 0) stop 1
        call PAPIf_hl_region_end('padded name', check)
        if (check /= 0) stop 1
    end do
    call PAPIf_hl_stop(check)
    if (check /= 0) stop 1
    call MPI_Finalize()
end program ranks
