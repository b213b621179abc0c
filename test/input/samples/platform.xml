<?xml version="1.0"?>
<platform version="4.1">
  <config><prop id="network/TCP-gamma" value="4194304"/></config>
  <zone id="world" routing="Full">
    <cluster id="ring" prefix="n" radical="0-3" speed="1Gf" bw="1GBps" lat="1us" topology="TORUS" topo_parameters="2,2"/>
    <cluster id="tree" prefix="t" radical="0-1,4-5" speed="1Gf" bw="1GBps" lat="1us" topology="FAT_TREE" topo_parameters="2;2,2;1,2;1,1"/>
    <cluster id="fly" prefix="f" radical="0-7" speed="1Gf" bw="1GBps" lat="1us" topology="DRAGONFLY" topo_parameters="2,1;1,1;2,1;2"/>
    <zone id="office" routing="Floyd">
      <host id="alice" speed="2Gf,1Gf" pstate="1" core="2"><disk id="d" read_bw="1GBps" write_bw="1GBps"/></host>
      <host id="bob" speed="3Gf"/>
      <link id="cable" bandwidth="10Gbps" latency="5us" sharing_policy="SPLITDUPLEX"/>
      <route src="alice" dst="bob"><link_ctn id="cable" direction="UP"/></route>
    </zone>
    <link id="uplink" bandwidth="1Gbps"/>
    <zoneRoute src="ring" dst="office" gw_src="n0" gw_dst="bob"><link_ctn id="uplink"/></zoneRoute>
  </zone>
</platform>
