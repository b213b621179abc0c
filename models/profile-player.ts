import { mersenne } from "pure-rand/generator/mersenne";
import type { Diagnostic } from "../base/errors.ts";
import { formatTime } from "../base/units.ts";
import type { Kernel } from "../engine/kernel.ts";
import type { Law, Profile } from "../platforms/resources.ts";

/** With seed 0, stochastic profiles draw the same numbers as in SimGrid. */
const SIMGRID_SEED = 5489;

interface ProfileEvent {
  readonly date: number;
  readonly value: number;
}

/** A speed or a bandwidth: at 0, it stops the work that needs it. */
interface Supply {
  /** Such as `the speed of host "a"`. */
  readonly name: string;
  isNeeded(): boolean;
}

/** One profile being played on one resource. */
interface Playback {
  readonly profile: Profile;
  readonly apply: (value: number) => void;
  readonly supply?: Supply;
  /** The events of the current pass through the profile. */
  events: readonly ProfileEvent[];
  next: number;
  pass: number;
}

/** Applies the events of speed, bandwidth, latency and state profiles at their dates. */
export class ProfilePlayer {
  private readonly kernel: Kernel;
  private readonly random: ReturnType<typeof mersenne>;
  private readonly playbacks: Playback[] = [];
  private readonly timerHandler: number;
  /** Supplies whose profiles have ended at 0. */
  private readonly driedUp: (Supply & Pick<Profile, "at">)[] = [];
  private readonly fail: (cause: Diagnostic) => void;

  constructor(kernel: Kernel, seed: number, fail: (cause: Diagnostic) => void) {
    this.fail = fail;
    this.kernel = kernel;
    this.random = mersenne(SIMGRID_SEED + seed);
    this.timerHandler = kernel.addHandler((index) => this.play(index));
  }

  add(profile: Profile | undefined, apply: (value: number) => void, supply?: Supply): void {
    if (profile?.events.length)
      this.playbacks.push({ profile: withoutFleeting(profile), apply, supply, events: [], next: 0, pass: -1 });
  }

  /** Call it once, after every `add`. */
  start(): void {
    if (this.playbacks.length > 0) this.kernel.addSettler(() => this.failIfStalled(), true);
    for (const [index, playback] of this.playbacks.entries()) {
      this.beginPass(playback);
      this.kernel.schedule(playback.events[0].date, this.timerHandler, index);
    }
  }

  private play(index: number): void {
    const playback = this.playbacks[index];
    const { profile, supply } = playback;
    const { value } = playback.events[playback.next++];
    playback.apply(value);
    if (playback.next === playback.events.length) {
      if (!repeats(profile)) {
        if (value === 0 && supply) this.driedUp.push({ ...supply, at: profile.at });
        return;
      }
      this.beginPass(playback);
    }
    this.kernel.schedule(playback.events[playback.next].date, this.timerHandler, index);
  }

  private failIfStalled(): void {
    const supply = this.driedUp.find((each) => each.isNeeded());
    if (!supply) return;
    const message = `${supply.name} stays 0 for good, so the run cannot go on after ${formatTime(this.kernel.now)}`;
    this.fail({ code: "stalled", message, at: supply.at, hint: "end its profile with a value above 0" });
  }

  private beginPass(playback: Playback): void {
    const { profile } = playback;
    playback.next = 0;
    playback.pass++;
    if (profile.kind === "dated") {
      const start = playback.pass * (profile.period ?? 0);
      playback.events = profile.events.map(({ date, value }) => ({ date: start + date, value }));
      return;
    }
    let date = playback.events.at(-1)?.date ?? 0;
    playback.events = profile.events.map(({ delay, value }) => {
      date += Math.max(0, this.draw(delay));
      return { date, value: Math.max(0, this.draw(value)) };
    });
  }

  private draw(law: Law): number {
    const uniform = () => (this.random.next() >>> 0 || 1) / (2 ** 32 - 1);
    switch (law.kind) {
      case "constant":
        return law.value;
      case "uniform":
        return law.low + (law.high - law.low) * uniform();
      case "exponential":
        return -Math.log(uniform()) / law.rate;
      case "normal":
        return law.mean + law.deviation * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
    }
  }
}

/** Drops the values that hold for no time, which would make a profile that is always 0 seem to come back. */
function withoutFleeting(profile: Profile): Profile {
  if (profile.kind !== "dated" || profile.period === undefined) return profile;
  const { events, period } = profile;
  return {
    ...profile,
    events: events.filter(({ date }, i) => date < (events[i + 1]?.date ?? events[0].date + period)),
  };
}

/** A profile of one value is not repeated: were that value 0, the stalled run would never be seen to end. */
function repeats(profile: Profile): boolean {
  if (profile.kind === "dated") {
    return profile.period !== undefined && profile.events.some(({ value }) => value !== profile.events[0].value);
  }
  return profile.loop && profile.events.some(({ value }) => canBePositive(value));
}

function canBePositive(law: Law): boolean {
  switch (law.kind) {
    case "constant":
      return law.value > 0;
    case "uniform":
      return Math.max(law.low, law.high) > 0;
    case "exponential":
      return true;
    case "normal":
      return law.mean > 0 || law.deviation > 0;
  }
}
