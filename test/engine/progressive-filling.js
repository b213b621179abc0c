/**
 * Weighted max-min rates the plain way, as the solver's oracle: one level rises from 0, and flows freeze as they meet
 * their bound or a resource fills. A resource is {capacity, fatpipe}; a flow is {uses: [[resource, weight]], penalty, bound}.
 */
export function progressiveFilling(resources, flows) {
  const rates = new Map();
  const weightOn = (flow, index) => flow.uses.find(([resource]) => resource === index)?.[1] ?? 0;
  const fillLevel = ({ capacity, fatpipe }, index, rising) => {
    const demands = rising.map((flow) => weightOn(flow, index) / flow.penalty).filter((demand) => demand > 0);
    if (demands.length === 0) return Number.POSITIVE_INFINITY;
    if (fatpipe) return capacity / Math.max(...demands);
    const taken = [...rates].reduce((sum, [flow, rate]) => sum + weightOn(flow, index) * rate, 0);
    return Math.max(0, capacity - taken) / demands.reduce((a, b) => a + b);
  };

  for (let rising = flows; rising.length > 0; rising = rising.filter((flow) => !rates.has(flow))) {
    const levels = resources.map((resource, index) => fillLevel(resource, index, rising));
    const level = Math.min(...levels);
    const lowestBound = Math.min(...rising.map((flow) => flow.bound * flow.penalty));
    for (const flow of rising) {
      if (lowestBound < level) {
        if (flow.bound * flow.penalty === lowestBound) rates.set(flow, flow.bound);
      } else if (flow.uses.some(([resource]) => levels[resource] <= level * (1 + 1e-12))) {
        rates.set(flow, level / flow.penalty);
      }
    }
  }
  return flows.map((flow) => rates.get(flow));
}
