import { type Diagnostic, RanksimError, type Warn } from "../../base/errors.ts";
import {
  badValue,
  bandwidth,
  nonNegative,
  type Option,
  type OptionType,
  oneOf,
  positive,
  type Settings,
  share,
  size,
  time,
  yesOrNo,
} from "../../base/options.ts";
import { factorTable, type Piecewise } from "../piecewise.ts";

const SMPI_LATENCY_FACTORS =
  "0:2.01467;257:1.95341;732:1.9503;1426:1.61075;3484:1.88101;5776:2.18796;9376:2.59299;15424:3.48845;65472:11.6436";
const SMPI_BANDWIDTH_FACTORS =
  "0:0.812084;257:0.338112;732:0.341987;1426:0.608902;3484:0.77493;5776:1.08739;9376:0.58729;15424:0.697866;65472:0.940694";

const TCP = { window: 4194304, crossTraffic: true };
const SMPI = { ...TCP, latency: SMPI_LATENCY_FACTORS, bandwidth: SMPI_BANDWIDTH_FACTORS, weightS: 8775 };
const MODELS = {
  wire: { window: 0, crossTraffic: false, latency: "1", bandwidth: "1", weightS: 0 },
  SMPI,
  IB: SMPI,
  LV08: { ...TCP, latency: "13.01", bandwidth: "0.97", weightS: 20537 },
  CM02: { ...TCP, latency: "1", bandwidth: "1", weightS: 0 },
  raw: { window: 0, crossTraffic: false, latency: "1", bandwidth: "1", weightS: 0 },
  Constant: { window: 0, crossTraffic: false, latency: "13.01", bandwidth: "1", weightS: 0 },
};

type NetworkModel = keyof typeof MODELS;

export interface InfinibandPenalties {
  readonly incoming: number;
  readonly outgoing: number;
  readonly crowded: number;
}

const infinibandPenalties: OptionType<InfinibandPenalties> = {
  name: "βe;βs;γs",
  parse(text) {
    const fields = text.split(";");
    if (fields.length !== 3) throw badValue(text, "three numbers", 'write them like "0.965;0.925;1.35"');
    const [incoming, outgoing, crowded] = fields.map(positive(nonNegative).parse);
    return { incoming, outgoing, crowded };
  },
};

export const networkOptions = {
  model: {
    key: "network/model",
    type: oneOf(Object.keys(MODELS) as NetworkModel[]),
    default: "wire",
    simgrid: "SMPI",
    help: "How flows are timed and share links. All but wire are SimGrid's models",
  },
  latencyFactor: {
    key: "network/latency-factor",
    type: factorTable(),
    help: "Multiplies latencies; each model has its own default. Under Constant, the seconds that a message takes",
  },
  bandwidthFactor: {
    key: "network/bandwidth-factor",
    type: factorTable(positive(nonNegative)),
    help: "Multiplies a message's share of bandwidth; each model has its own default",
  },
  smpiLatencyFactor: {
    key: "smpi/lat-factor",
    type: factorTable(),
    help: "Replaces the latency factors of the wire, SMPI and IB models",
  },
  smpiBandwidthFactor: {
    key: "smpi/bw-factor",
    type: factorTable(positive(nonNegative)),
    help: "Replaces the bandwidth factors of the wire, SMPI and IB models",
  },
  weightS: {
    key: "network/weight-S",
    type: nonNegative,
    help: "How much slow links add to a message's penalty; each model has its own default",
  },
  window: {
    key: "network/TCP-gamma",
    type: size,
    help: "The TCP window, which caps a rate at window / (2 × latency). 4MiB except under wire and raw; 0 lifts the cap",
  },
  crossTraffic: {
    key: "network/crosstraffic",
    type: yesOrNo,
    help: "Whether acknowledgements take 5% of a message's rate on the way back. Yes except under wire and raw",
  },
  tolerance: {
    key: "network/tolerance",
    type: share,
    default: "0.01",
    simgrid: "0",
    help: "How far, relatively, rates may be off while thousands of messages contend. With 0 they are exact, which can be slow",
  },
  loopbackBandwidth: {
    key: "network/loopback-bw",
    type: positive(bandwidth),
    default: "10GBps",
    help: "Bandwidth from a host to itself, outside clusters, when no route is declared",
  },
  loopbackLatency: {
    key: "network/loopback-lat",
    type: time,
    default: "350ns",
    simgrid: "0",
    help: "Latency of that default route",
  },
  infiniband: {
    key: "smpi/IB-penalty-factors",
    type: infinibandPenalties,
    default: "0.965;0.925;1.35",
    help: "The contention coefficients of the IB model",
  },
} satisfies Record<string, Option<unknown>>;

export const inexactRates = (tolerance: number): Diagnostic => ({
  code: "inexact-rates",
  message: `so many messages contended that their rates were solved only to within ${+(100 * tolerance).toPrecision(3)}%`,
  hint: `${networkOptions.tolerance.key}:0 solves them exactly, which can take many times as long`,
});

export interface NetworkParameters {
  readonly model: NetworkModel;
  readonly latencyFactor: Piecewise;
  readonly bandwidthFactor: Piecewise;
  readonly weightS: number;
  /** Whether a short route gets the larger share, as under TCP, whose window opens faster on one. */
  readonly favoursShortRoutes: boolean;
  readonly window: number;
  readonly crossTraffic: boolean;
  /** Whether a model of SimGrid or a latency factor gives the whole time of a ping-pong, the library's part included. */
  readonly givesPingPong: boolean;
}

/** With `hasOwnCurve`, the hosts' props give the measured ping-pong, and the platform's factors repeat it for SimGrid. */
export function networkParameters(settings: Settings, hasOwnCurve: boolean, warn: Warn): NetworkParameters {
  const options = networkOptions;
  const model = settings.get(options.model);
  const defaults = MODELS[model];

  // A platform's factors may be meant for another model than this run's. The user's own are meant for this run.
  const ignore = (option: Option<unknown>, hint: string) => {
    const message = `${option.key} has no effect under the ${model} network model, as in SimGrid 3.32`;
    const at = settings.given(option)?.at;
    if (!at) throw new RanksimError("unsupported-option", message, { hint });
    warn({ code: "ignored-option", message, at, hint });
  };

  const appliesOnWire = (option: Option<unknown>) =>
    hasOwnCurve ? settings.isUsers(option) : settings.given(option) !== undefined;

  // SimGrid 3.32 reads one key or the other, by model. Only 4.x takes a table under the general key, for any model.
  const factors = (general: Option<Piecewise>, smpi: Option<Piecewise>, otherwise: string): Piecewise => {
    if (model === "wire") {
      const [first, second] = [smpi, general].filter(appliesOnWire);
      if (second) ignore(second, `set ${smpi.key} instead`);
      return (first && settings.find(first)) ?? general.type.parse(otherwise);
    }
    const generalText = settings.given(general)?.value;
    if (defaults !== SMPI) {
      if (settings.given(smpi)) ignore(smpi, `set ${general.key} instead`);
      return general.type.parse(generalText ?? otherwise);
    }
    const useGeneral = generalText?.includes(":") && !settings.given(smpi);
    if (generalText !== undefined && !useGeneral) ignore(general, `set ${smpi.key} instead`);
    return settings.find(useGeneral ? general : smpi) ?? smpi.type.parse(otherwise);
  };

  const { latencyFactor, bandwidthFactor, smpiLatencyFactor, smpiBandwidthFactor } = options;
  const weightS = settings.find(options.weightS) ?? defaults.weightS;
  return {
    model,
    givesPingPong: model !== "wire" || [latencyFactor, smpiLatencyFactor].some(appliesOnWire),
    latencyFactor: factors(latencyFactor, smpiLatencyFactor, defaults.latency),
    bandwidthFactor: factors(bandwidthFactor, smpiBandwidthFactor, defaults.bandwidth),
    weightS,
    favoursShortRoutes: model !== "wire" || weightS > 0,
    window: settings.find(options.window) ?? defaults.window,
    crossTraffic: settings.find(options.crossTraffic) ?? defaults.crossTraffic,
  };
}
