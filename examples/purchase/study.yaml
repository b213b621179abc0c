# How many nodes, and which network? The prices are made up: put in those of your quotes.
title: A cluster for the pressure solver
program: cg
params: { n: 512, iterations: 5 }
platform: cluster.xml
map-by: node
cfg:
  smpi/allreduce: rdb
  noise/computation: 0.05
  noise/network: 0.1
vary:
  nodes: [8, 12, 16, 24, 32, 48]
  network:
    ethernet-10: { bw: 10Gbps, lat: 12us, port: 150, switch: 3000 }
    ethernet-25: { bw: 25Gbps, lat: 5us, port: 400, switch: 7000 }
    ethernet-100: { bw: 100Gbps, lat: 2us, port: 1100, switch: 16000 }
    infiniband-200: { bw: 200Gbps, lat: 600ns, port: 1900, switch: 24000 }
seeds: 4
deadline: 14ms # for 5 iterations
price:
  host: 7000
  link: ${port} # an adapter and a cable
  switch: ${switch}
  energy: 0.2 # for a kWh
  runs: 6e9 # two to three years of solving
