title: E3SM's atmosphere in three layouts
program: e3sm-io
platform: site.xml
map-by: core
params:
  case: F
  # Each rank has as many columns as in the benchmark's maps for 16 ranks.
  scaling: weak
  cells: 54
vary:
  np: [16, 64, 256]
  servers:
    "2": { more: "no" }
    "8": { more: "yes" }
  strategy: [canonical, blob, log]
