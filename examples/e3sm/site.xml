<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- The built-in parallel-fs with smaller hosts. It has 2 servers, or 8 if the study asks for more. -->
<platform version="4.1">
  <zone id="site" routing="Full">
    <cluster id="compute" prefix="node-" suffix="" radical="10-25" speed="20Gf" core="16" router_id="compute-switch"
             bw="100Gbps" lat="500ns" loopback_bw="16GBps" loopback_lat="150ns"/>
    <zone id="storage" routing="Cluster">
      <host id="server-1" speed="20Gf">
        <disk id="raid" read_bw="3GBps" write_bw="2.5GBps">
          <prop id="io/server" value="yes"/>
          <prop id="io/request-time" value="50us"/>
          <prop id="io/lock-time" value="500us"/>
        </disk>
      </host>
      <host id="server-2" speed="20Gf">
        <disk id="raid" read_bw="3GBps" write_bw="2.5GBps">
          <prop id="io/server" value="yes"/>
          <prop id="io/request-time" value="50us"/>
          <prop id="io/lock-time" value="500us"/>
        </disk>
      </host>
      <host id="server-3" speed="20Gf">
        <disk id="raid" read_bw="3GBps" write_bw="2.5GBps">
          <prop id="io/server" value="${more}"/>
          <prop id="io/request-time" value="50us"/>
          <prop id="io/lock-time" value="500us"/>
        </disk>
      </host>
      <host id="server-4" speed="20Gf">
        <disk id="raid" read_bw="3GBps" write_bw="2.5GBps">
          <prop id="io/server" value="${more}"/>
          <prop id="io/request-time" value="50us"/>
          <prop id="io/lock-time" value="500us"/>
        </disk>
      </host>
      <host id="server-5" speed="20Gf">
        <disk id="raid" read_bw="3GBps" write_bw="2.5GBps">
          <prop id="io/server" value="${more}"/>
          <prop id="io/request-time" value="50us"/>
          <prop id="io/lock-time" value="500us"/>
        </disk>
      </host>
      <host id="server-6" speed="20Gf">
        <disk id="raid" read_bw="3GBps" write_bw="2.5GBps">
          <prop id="io/server" value="${more}"/>
          <prop id="io/request-time" value="50us"/>
          <prop id="io/lock-time" value="500us"/>
        </disk>
      </host>
      <host id="server-7" speed="20Gf">
        <disk id="raid" read_bw="3GBps" write_bw="2.5GBps">
          <prop id="io/server" value="${more}"/>
          <prop id="io/request-time" value="50us"/>
          <prop id="io/lock-time" value="500us"/>
        </disk>
      </host>
      <host id="server-8" speed="20Gf">
        <disk id="raid" read_bw="3GBps" write_bw="2.5GBps">
          <prop id="io/server" value="${more}"/>
          <prop id="io/request-time" value="50us"/>
          <prop id="io/lock-time" value="500us"/>
        </disk>
      </host>
      <router id="storage-switch"/>
      <link id="link-1" bandwidth="100Gbps" latency="500ns" sharing_policy="SPLITDUPLEX"/>
      <host_link id="server-1" up="link-1_UP" down="link-1_DOWN"/>
      <link id="link-2" bandwidth="100Gbps" latency="500ns" sharing_policy="SPLITDUPLEX"/>
      <host_link id="server-2" up="link-2_UP" down="link-2_DOWN"/>
      <link id="link-3" bandwidth="100Gbps" latency="500ns" sharing_policy="SPLITDUPLEX"/>
      <host_link id="server-3" up="link-3_UP" down="link-3_DOWN"/>
      <link id="link-4" bandwidth="100Gbps" latency="500ns" sharing_policy="SPLITDUPLEX"/>
      <host_link id="server-4" up="link-4_UP" down="link-4_DOWN"/>
      <link id="link-5" bandwidth="100Gbps" latency="500ns" sharing_policy="SPLITDUPLEX"/>
      <host_link id="server-5" up="link-5_UP" down="link-5_DOWN"/>
      <link id="link-6" bandwidth="100Gbps" latency="500ns" sharing_policy="SPLITDUPLEX"/>
      <host_link id="server-6" up="link-6_UP" down="link-6_DOWN"/>
      <link id="link-7" bandwidth="100Gbps" latency="500ns" sharing_policy="SPLITDUPLEX"/>
      <host_link id="server-7" up="link-7_UP" down="link-7_DOWN"/>
      <link id="link-8" bandwidth="100Gbps" latency="500ns" sharing_policy="SPLITDUPLEX"/>
      <host_link id="server-8" up="link-8_UP" down="link-8_DOWN"/>
    </zone>
    <link id="trunk" bandwidth="800Gbps" latency="1us" sharing_policy="SPLITDUPLEX"/>
    <zoneRoute src="compute" dst="storage" gw_src="compute-switch" gw_dst="storage-switch">
      <link_ctn id="trunk" direction="UP"/>
    </zoneRoute>
  </zone>
</platform>
