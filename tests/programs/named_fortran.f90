! Spends its time on a module array, a common block and two allocatable arrays.
module fields
    implicit none
    integer, parameter :: n = 1048576
    real(8) :: density(n)
contains
    subroutine scatter(array)
        real(8) :: array(n)
        integer :: i, at
        at = 0
        do i = 1, 2 * n
            at = iand(at * 5 + 12347 + int(array(at + 1)), n - 1)
            array(ieor(at, 1) + 1) = 0
        end do
    end subroutine

    subroutine solve()
        real(8), allocatable :: work(:), spare(:)
        allocate(work(n), spare(2 * n))
        work = command_argument_count()
        spare = work(1)
        call scatter(work)
        call scatter(spare)
        if (work(n) + spare(n) > 2) error stop
    end subroutine
end module

program named_fortran
    use fields
    implicit none
    real(8) :: energy(n)
    common /state/ energy
    call scatter(density)
    call scatter(energy)
    call solve()
end program
