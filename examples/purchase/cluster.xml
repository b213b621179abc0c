<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- One switch, and one rank on each node. The speed is what a node sustains on this memory-bound solver. -->
  <cluster id="cluster" prefix="node-" suffix="" radical="1-${nodes}" speed="100Gf" bw="${bw}" lat="${lat}">
    <prop id="wattage_per_state" value="180:220:560"/>
  </cluster>
</platform>
