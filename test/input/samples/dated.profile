# The share of the host that is left.
0 1.0
0.001 0.5
0.003 0.25
LOOPAFTER 0.002
