version: 2
title: Latency and bandwidth
question: >
  Rank 0 sends a table of 400 kB to rank 1, a row at a time. At 1 GB/s that should take 400 µs. Where does the rest of
  the time go? Try ten times the bandwidth, then change the program.
hint: >
  Click an arrow on the chart to see what one message pays. It crosses two links of 10 µs each, whatever its size.
answer: >
  A message takes latency + size / bandwidth. Fifty small ones pay the latency fifty times, so a faster link hardly
  helps them. One large message pays it once.
np: 2
cfg:
  # Each send lasts until its message has arrived. Buffered ones would all be posted at once, and show mostly their queue.
  smpi/send-is-detached-thresh: 0
goal:
  time: 430us
  returns: 50000
  bytes: 400kB
