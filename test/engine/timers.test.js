import fc from "fast-check";
import { expect, test } from "vitest";
import { Kernel } from "../../engine/kernel.ts";

// Few delays make long lanes and many ties. They are sums of powers of two, so times add up exactly.
const delay = fc.oneof(
  fc.constantFrom(0.25, 0.5, 1),
  fc.nat(4000).map((steps) => (steps + 1) / 1024),
);
const order = fc.record({
  kind: fc.constantFrom("after", "after", "schedule", "move", "cancel"),
  delay,
  pick: fc.nat(),
});
const instants = fc.array(fc.array(order, { maxLength: 12 }), { maxLength: 40, size: "max" });

test("timers fire in the order of their times, and then in that of their setting", () => {
  const property = fc.property(instants, (script) => {
    const kernel = new Kernel(1e-9, 2);
    const [fired, expected] = [[], []];
    let [pending, ids] = [[], 0];
    const handler = kernel.addHandler((id) => fired.push([id, kernel.now]));
    const follow = ({ kind, delay, pick }) => {
      const time = kernel.now + delay;
      const chosen = pending[pick % pending.length];
      if (kind === "after") pending.push({ id: ids, time, timer: kernel.after(delay, handler, ids++) });
      if (kind === "schedule")
        pending.push({ id: ids, time, timer: kernel.schedule(time, handler, ids++), moves: true });
      if (kind === "cancel" && chosen) {
        kernel.cancel(chosen.timer);
        pending = pending.filter((each) => each !== chosen);
      }
      if (kind === "move" && chosen?.moves) {
        kernel.reschedule(chosen.timer, time);
        pending = [...pending.filter((each) => each !== chosen), { ...chosen, time }];
      }
    };
    const actor = {
      resume() {
        expected.push(...pending.filter(({ time }) => time === kernel.now).map(({ id, time }) => [id, time]));
        pending = pending.filter(({ time }) => time !== kernel.now);
        script[kernel.instants - 1]?.forEach(follow);
      },
    };
    kernel.activities = 1;
    for (kernel.wake(actor); kernel.advance(1); kernel.wake(actor)) {
      expect(kernel.now).toBe(Math.min(...pending.map(({ time }) => time)));
    }
    expect([fired, pending]).toEqual([expected, []]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
