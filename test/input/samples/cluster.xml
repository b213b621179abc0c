<platform version="4.1">
  <config>
    <prop id="plugin" value="host_energy"/>
    <prop id="smpi/bw-factor" value="0:0.8;1000:0.9"/>
    <prop id="smpi/or" value="0:1e-6:1e-9"/>
  </config>
  <cluster id="c" prefix="n" radical="0-1" speed="1Gf" core="2" bw="1GBps" lat="1us" bb_bw="2GBps" bb_lat="1us"
           limiter_link="3GBps" loopback_bw="5GBps" loopback_lat="0">
    <prop id="wattage_per_state" value="100:120:200"/>
  </cluster>
</platform>
