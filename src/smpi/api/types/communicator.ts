import type { Collectives } from "./collectives.ts";
import type { Messaging } from "./messaging.ts";

export interface Communicator extends Messaging, Collectives {}
