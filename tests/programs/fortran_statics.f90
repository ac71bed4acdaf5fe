! An OpenMP program whose data is a module array, a common block and an allocatable array.
module fields
  implicit none
  integer, parameter :: n = 4000000
  real(8) :: pressure(n)
end module fields

program statics
  use fields
  implicit none
  real(8) :: density(n)
  common /state/ density
  real(8), allocatable :: energy(:)
  integer :: i, step

  allocate(energy(n))
  pressure = 1
  density = 2
  energy = 3
  do step = 1, 10
    !$omp parallel do
    do i = 1, n
      pressure(i) = pressure(i) + 1
    end do
    !$omp parallel do
    do i = 1, n
      density(i) = density(i) + 1
    end do
    !$omp parallel do
    do i = 1, n
      energy(i) = energy(i) + 1
    end do
  end do
  print *, pressure(n) + density(n) + energy(n)
end program statics
