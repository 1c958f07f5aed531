// Typed reads from the memory that the kernel shares with the SDK. Every usize is an address in that memory.

// @ts-ignore: decorator
@inline
export function i32At(column: usize, index: i32): i32 {
  return load<i32>(column + ((<usize>index) << 2));
}

// @ts-ignore: decorator
@inline
export function f32At(column: usize, index: i32): f32 {
  return load<f32>(column + ((<usize>index) << 2));
}

// @ts-ignore: decorator
@inline
export function f64At(column: usize, index: i32): f64 {
  return load<f64>(column + ((<usize>index) << 3));
}

// @ts-ignore: decorator
@inline
export function inMask(mask: usize, slot: i32): bool {
  return ((i32At(mask, slot >>> 5) >>> slot) & 1) != 0;
}
