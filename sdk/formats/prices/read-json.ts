// Reads the output of `aws ec2 describe-instance-types`, and Vantage's JSON.
import * as v from "valibot";
import { isDictionary } from "../../model/dictionary.js";
import { FleetfitError } from "../../model/errors.js";
import { MEBIBYTE } from "../../model/quantity.js";
import { decimal, dictionary, integer, list, name, text } from "../../model/schema-parts.js";
import { parse } from "../../model/validate.js";
import { scalar, someFields } from "../kubernetes/schema-parts.js";
import type { Source } from "../source.js";
import { archOf, type Listing, type Price, type PriceList, type TypeFacts } from "./listing.js";

const optional = v.optional;
const count = optional(integer(0));
const size = optional(someFields({ SizeInMiB: integer(0) }));
const devices = optional(
  list(someFields({ Name: optional(text), Manufacturer: optional(text), Count: count, MemoryInfo: size })),
);

const describedSchema = someFields({
  InstanceType: name,
  Hypervisor: optional(text),
  VCpuInfo: optional(someFields({ DefaultVCpus: integer(0) })),
  MemoryInfo: size,
  ProcessorInfo: optional(someFields({ SupportedArchitectures: optional(list(text)), Manufacturer: optional(text) })),
  GpuInfo: optional(someFields({ Gpus: devices })),
  NeuronInfo: optional(someFields({ NeuronDevices: devices })),
  InferenceAcceleratorInfo: optional(someFields({ Accelerators: devices })),
  InstanceStorageInfo: optional(someFields({ TotalSizeInGB: count, NvmeSupport: optional(text) })),
  NetworkInfo: optional(
    someFields({
      MaximumNetworkInterfaces: count,
      Ipv4AddressesPerInterface: count,
      DefaultNetworkCardIndex: count,
      NetworkCards: optional(list(someFields({ MaximumNetworkInterfaces: count }))),
    }),
  ),
});

/** Each interface keeps one address for itself, and two pods use the host's network. */
function podsByAddresses(interfaces: number | undefined, addresses: number | undefined): number | undefined {
  return interfaces && addresses ? interfaces * (addresses - 1) + 2 : undefined;
}

function readDescribed(entry: unknown): Listing[] {
  const type = parse(describedSchema, entry);
  const { NetworkInfo: network = {}, ProcessorInfo: processor = {}, InstanceStorageInfo: storage = {} } = type;
  const gpu = type.GpuInfo?.Gpus?.at(0);
  const accelerator = (type.NeuronInfo?.NeuronDevices ?? type.InferenceAcceleratorInfo?.Accelerators)?.at(0);
  const card = network.NetworkCards?.at(network.DefaultNetworkCardIndex ?? 0) ?? network;
  const hasNvme = storage.TotalSizeInGB !== undefined && storage.NvmeSupport !== "unsupported";
  const facts: TypeFacts = {
    cpu: type.VCpuInfo && type.VCpuInfo.DefaultVCpus * 1000,
    memory: type.MemoryInfo && type.MemoryInfo.SizeInMiB * MEBIBYTE,
    gpus: gpu?.Count ?? 0,
    gpuModel: gpu?.Name,
    gpuMaker: gpu?.Manufacturer,
    gpuMemory: gpu?.MemoryInfo && gpu.MemoryInfo.SizeInMiB * MEBIBYTE,
    accelerators: accelerator?.Count,
    acceleratorModel: accelerator?.Name,
    arch: processor.SupportedArchitectures && archOf(processor.SupportedArchitectures.join()),
    maxPods: podsByAddresses(card.MaximumNetworkInterfaces, network.Ipv4AddressesPerInterface),
    traits: {
      ...(type.Hypervisor && { hypervisor: type.Hypervisor }),
      ...(processor.Manufacturer && { "cpu-manufacturer": processor.Manufacturer.toLowerCase() }),
      ...(hasNvme && { "local-nvme": String(storage.TotalSizeInGB) }),
    },
  };
  return [{ instanceType: type.InstanceType, facts, prices: [] }];
}

const linuxPrices = someFields({ ondemand: optional(scalar), spot_avg: optional(scalar), spot_min: optional(scalar) });
const vantageSchema = someFields({
  instance_type: name,
  vCPU: optional(scalar),
  memory: optional(decimal(0)),
  GPU: optional(decimal(0)),
  GPU_model: optional(text),
  GPU_memory: optional(decimal(0)),
  arch: optional(list(text)),
  vpc: optional(someFields({ max_enis: count, ips_per_eni: count })),
  pricing: optional(dictionary(someFields({ linux: optional(linuxPrices) }))),
});

const bytesIn = (gibibytes: number): number => Math.floor(gibibytes * 1024) * MEBIBYTE;

function readVantage(entry: unknown): Listing[] {
  const type = parse(vantageSchema, entry);
  const gpus = Math.floor(type.GPU ?? 0);
  const facts: TypeFacts = {
    cpu: Number(type.vCPU) > 0 ? Math.floor(Number(type.vCPU) * 1000) : undefined,
    memory: type.memory && bytesIn(type.memory),
    gpus,
    gpuModel: type.GPU_model,
    gpuMemory: gpus && type.GPU_memory ? bytesIn(type.GPU_memory / gpus) : undefined,
    arch: type.arch && archOf(type.arch.join()),
    maxPods: podsByAddresses(type.vpc?.max_enis, type.vpc?.ips_per_eni),
  };
  const byRegion = Object.entries(type.pricing ?? {}).map(([region, { linux = {} }]): Listing => {
    const prices: Price[] = [
      { launchMode: "on-demand", costPerHour: Number(linux.ondemand) },
      { launchMode: "spot", costPerHour: Number(linux.spot_avg ?? linux.spot_min) },
    ];
    const known = prices.filter(({ costPerHour }) => costPerHour > 0 && Number.isFinite(costPerHour));
    return { instanceType: type.instance_type, region, facts: {}, prices: known };
  });
  return [{ instanceType: type.instance_type, facts, prices: [] }, ...byRegion];
}

export function readPriceDocuments(source: Source): PriceList {
  const listings = source.documents.flatMap((value, document) => {
    const path = isDictionary(value) ? ["InstanceTypes"] : [];
    const entries = isDictionary(value) ? value.InstanceTypes : (value ?? []);
    if (!Array.isArray(entries)) {
      const expected = 'a table with the column "instance_type", the output of `aws ec2 describe-instance-types`';
      throw new FleetfitError("unknown-format", `this is not a price list; give ${expected}, or Vantage's JSON`);
    }
    return entries.flatMap((entry, index) => {
      const read = isDictionary(entry) && "instance_type" in entry ? readVantage : readDescribed;
      return source.attempt({ document, segments: [...path, index] }, () => read(entry)) ?? [];
    });
  });
  return { listings };
}
