version: 1
title: Format 1 must open for ever
trace: trace.txt
platform: p.xml
cfg:
  network/model: CM02
  network/crosstraffic: no
  network/TCP-gamma: 0
vary:
  network:
    =slow: { bw: 1MBps, port: 10 }
    fast: { bw: 4MBps, port: 500 }
  lat: [1ms, 100ms]
price:
  host: 1000
  link: ${port}
  switch: 50
  fixed: 7
  energy: 1
  runs: 3.6e6
deadline: 2s
budget: 5000
