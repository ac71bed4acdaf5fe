! Spends its time on a module array, a common block and an allocatable array.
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
        real(8), allocatable :: work(:)
        allocate(work(n))
        work = command_argument_count()
        call scatter(work)
        if (work(n) > 1) error stop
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
