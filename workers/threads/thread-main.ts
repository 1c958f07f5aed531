// Every thread runs this script. The build embeds it as text.
import { type Endpoint, expose } from "comlink";
import { ScenarioService } from "../pool/scenario-service.js";
import { ShardService } from "../shards/shard-service.js";

const services = { scenarios: new ScenarioService(), shard: new ShardService() };
export type ThreadServices = typeof services;

expose(services, self as Endpoint);
