program clocks
  integer(8) :: ticks, rate
  real :: used
  call sleep(3600)
  call system_clock(ticks, rate)
  call cpu_time(used)
  print '(i0, 1x, i0)', ticks / rate, nint(used)
end program
